//! Knowledge models, decision services and boxed functions.
//!
//! One whose parameters and result have types becomes a function of the model. Any other becomes a
//! function in FEEL, which is written out wherever it is mentioned.

use hashbrown::HashSet;
use rowmatch_grammar::feel::all_names;
use rowmatch_ir::{Field, Kind};

use super::columns::columns;
use super::files::{Node, name, spaced};
use super::formula::{self, spelt};
use super::kinds;
use super::shape::{Form, Shape};
use super::translator::{Outcome, Translator};
use super::typer::Signature;
use crate::formats::text::quoted;
use crate::import::decision::{Block, Formula, Function};
use crate::import::xml::Element;

type Parameters<'f> = [(&'f str, Shape)];

impl<'f> Translator<'f> {
    pub fn knowledge_model(&mut self, model: &'f Element) -> Outcome {
        let definition =
            model.child("encapsulatedLogic").ok_or_else(|| self.refuse("it has no logic"))?;
        let (name, result) = (name(model), self.result_shape(model));
        let parameters = self.formal_parameters(definition)?;
        let body = |this: &mut Self| {
            let value = this.held(name, Some(definition))?;
            this.conformed(value, &result)
        };
        if self.mentions(definition, name) {
            return self.as_a_whole(|this| {
                Ok(formula::recursive(name, this.written_out(&parameters, body)?))
            });
        }
        self.function(name, &parameters, &[definition], body)
    }

    /// A service is a function of its inputs, with the decisions between those and its outputs inside it.
    pub fn service(&mut self, service: &'f Element) -> Outcome {
        let (files, owner) = (self.files, self.place.owner);
        let inputs =
            [files.referred(owner, "inputData"), files.referred(owner, "inputDecision")].concat();
        let outputs = files.referred(owner, "outputDecision");
        let mut inside =
            files.needed(&outputs, |node| inputs.contains(&node) || !files.is_decision(node));
        inside.retain(|&node| files.is_decision(node) && !inputs.contains(&node));
        if inside
            .iter()
            .chain(&inputs)
            .any(|&node| !std::ptr::eq(files.root(node), files.root(owner)))
        {
            return Err(self.refuse("it is called, and holds decisions or inputs of another file"));
        }
        let decisions =
            Vec::from_iter(self.in_order(inside)?.into_iter().map(|it| files.element(it)));
        let parameter = |&node: &Node| {
            (name(files.element(node)), Shape::of_variable(files, node, files.element(node)))
        };
        let (parameters, result) =
            (Vec::from_iter(inputs.iter().map(parameter)), self.result_shape(service));
        self.function(name(service), &parameters, &decisions, |this| {
            let value = this.with_entries(&decisions, &[], |this, _| {
                let mut entries = Vec::new();
                for name in outputs.iter().map(|&output| name(files.element(output))) {
                    entries.push((name.to_owned(), this.translate_text(&spelt(name))?));
                }
                Ok(Some(if let [only] = &entries[..] {
                    only.1.clone()
                } else {
                    formula::record(&entries)
                }))
            })?;
            this.conformed(value, &result)
        })
    }

    /// The decisions, each after those of them that it requires.
    fn in_order(&mut self, mut pending: Vec<Node>) -> Outcome<Vec<Node>> {
        let mut order = Vec::new();
        while !pending.is_empty() {
            let waiting: HashSet<Node> = pending.iter().copied().collect();
            let is_ready =
                |node: &mut Node| self.files.required(*node).iter().all(|it| !waiting.contains(it));
            order.extend(pending.extract_if(.., is_ready));
            if pending.len() == waiting.len() {
                return Err(self.refuse("its decisions require each other in a cycle"));
            }
        }
        Ok(order)
    }

    /// What a knowledge model or a service gives, if its type is that of a function.
    pub fn result_shape(&self, function: &Element) -> Shape {
        match Shape::of_variable(self.files, self.place.owner, function) {
            Shape { form: Form::Function(result), .. } => *result,

            _ => Shape::default(),
        }
    }

    /// A boxed function in FEEL.
    pub fn lambda(&mut self, definition: &'f Element) -> Outcome {
        let parameters = self.formal_parameters(definition)?;
        self.written_out(&parameters, |this| this.held("function", Some(definition)))
    }

    /// Every name in the expressions inside `element`.
    pub fn names_in(&self, element: &Element) -> Vec<String> {
        let is_known = |name: &str| self.files.knows(self.place.owner, name);
        let texts = element.descendants().filter(|part| part.name == "text");
        texts.flat_map(|text| all_names(&text.text, &is_known)).collect()
    }

    /// Whether `element` has `name` in it, and does not bind that itself.
    pub fn mentions(&self, element: &Element, name: &str) -> bool {
        let name = spaced(name);
        let binds = |it: &Element| {
            matches!(&*it.name, "formalParameter" | "variable") && spaced(self::name(it)) == name
        };
        self.names_in(element).contains(&name) && !element.descendants().any(binds)
    }

    fn formal_parameters(&mut self, definition: &'f Element) -> Outcome<Vec<(&'f str, Shape)>> {
        let kind =
            definition.attributes.iter().find(|(key, _)| key.rsplit(':').next() == Some("kind"));
        if let Some((_, kind)) = kind.filter(|(_, kind)| !matches!(&**kind, "FEEL" | "F")) {
            return Err(self.refuse(format!(
                "it is a function in {}, and only FEEL is carried over",
                quoted(kind)
            )));
        }
        let parameter = |it| (name(it), Shape::of(self.files, self.place.owner, Some(it)));
        Ok(definition.all("formalParameter").map(parameter).collect())
    }

    /// The formula of a function whose `body` is made of the `boxes`.
    fn function(
        &mut self,
        name: &str,
        parameters: &Parameters<'f>,
        boxes: &[&'f Element],
        body: impl Fn(&mut Self) -> Outcome,
    ) -> Outcome {
        let typed = self.fields(parameters, boxes);
        match typed
            .and_then(|fields| self.attempt(|this| this.declared(name, parameters, fields, &body)))
        {
            Some(name) => Ok(name),
            None => self.as_a_whole(|this| this.written_out(parameters, body)),
        }
    }

    /// The parameters as a model declares them, if it can. For the sake of a table, which then
    /// stays one, a column gives its type to a parameter that has none.
    fn fields(&self, parameters: &Parameters<'f>, boxes: &[&'f Element]) -> Option<Vec<Field>> {
        let tables =
            boxes.iter().flat_map(|it| it.descendants()).filter(|it| it.name == "decisionTable");
        let columns =
            Vec::from_iter(tables.flat_map(|it| columns(self.files, self.place.owner, it)));
        let field = |(name, shape): &(&str, Shape)| {
            let tests_it = |it: &&super::columns::Column<'_>| {
                it.subject
                    .as_ref()
                    .is_ok_and(|it| it.path().is_some_and(|path| path == [spaced(name)]))
            };
            let tested = columns.iter().filter(tests_it).map(|column| column.kind());
            let kind =
                tested.fold(shape.kind(), |kind, tested| kinds::merged(&kind, &tested, false));
            // A time may have a zone, which no type of a parameter allows for.
            let has_times = kinds::any(&kind, &|part| matches!(part, Kind::DateTime | Kind::Time));
            (kinds::is_declarable(&kind) && !has_times)
                .then(|| Field::new(spaced(name), kind.or_null()))
        };
        parameters.iter().map(field).collect()
    }

    fn declared(
        &mut self,
        wanted: &str,
        parameters: &Parameters<'f>,
        fields: Vec<Field>,
        body: &impl Fn(&mut Self) -> Outcome,
    ) -> Outcome {
        let (owner, name) = (self.place.owner, self.fresh(wanted));
        self.at(owner, |this| {
            this.place.function = Some((fields, Block::default()));
            for (name, shape) in parameters {
                let step = format!("parameter {}", quoted(name));
                let value =
                    this.within(step, |this| this.restricted(spelt(&spaced(name)), shape))?;
                let value = this.define(&format!("checked {name}"), value)?;
                this.place.locals.push(((*name).into(), value));
            }
            let value = body(this)?;
            let result = this.type_of(&value)?;
            let (fields, block) = this.place.function.take().unwrap_or_default();
            let literals = this.literals_of(&value);
            this.release(&block);
            this.literals.extend(literals.map(|literals| (format!("{name}()"), literals)));
            let shapes = parameters.iter().filter(|_| this.engine().checks_types());
            let shapes = shapes.map(|parameter| parameter.1.clone()).collect();
            this.typer
                .declare_function(&name, Signature { parameters: fields.clone(), shapes, result });
            let formula = Formula { name: name.clone(), ty: None, value };
            this.decision.functions.push(Function { parameters: fields, block, formula });
            Ok(spelt(&name))
        })
    }

    fn written_out(
        &mut self,
        parameters: &Parameters<'f>,
        body: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let (mut written, mut checks) = (Vec::new(), Vec::new());
        for (name, shape) in parameters {
            let name = spelt(&spaced(name));
            let is_typed = self.engine().checks_types() && !matches!(shape.form, Form::Any);
            written.push(if is_typed { format!("{name}: {}", shape.feel()) } else { name.clone() });
            let checked = self.restricted(name.clone(), shape)?;
            checks.extend((checked != name).then_some((name, checked)));
        }
        let body = body(self)?;
        let body = if checks.is_empty() { body } else { formula::applied(&checks, &body) };
        Ok(format!("function({}) {body}", written.join(", ")))
    }
}
