//! The engine that a file was written for. Where engines differ, the import follows that one.

use crate::import::xml::Element;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Engine {
    /// Any that keeps to the specification.
    Standard,
    Drools,
    /// Drools, with its checks of types turned on.
    Trisotech,
    Camunda7,
    Camunda8,
    Flowable,
}

impl Engine {
    pub fn of(root: &Element) -> Engine {
        let attribute = |name| root.attribute(name).unwrap_or_default().to_lowercase();
        let declares = |site| root.attributes.iter().any(|(_, value)| value.contains(site));
        let maker = attribute("namespace") + &attribute("exporter");
        let is_cloud = |(key, value): &(String, String)| {
            key.ends_with("executionPlatform") && value == "Camunda Cloud"
        };
        match () {
            () if root.attributes.iter().any(is_cloud) || declares("/schema/zeebe") => {
                Engine::Camunda8
            }
            () if maker.contains("camunda") => Engine::Camunda7,
            () if maker.contains("flowable") || maker.contains("activiti") => Engine::Flowable,
            () if maker.contains("trisotech") => Engine::Trisotech,
            () if declares("drools.org/kie") || declares("kie.org/dmn") => Engine::Drools,
            () => match (declares("camunda.org"), declares("flowable.org")) {
                (true, false) => Engine::Camunda7,
                (false, true) => Engine::Flowable,
                _ => Engine::Standard,
            },
        }
    }

    /// Whether a value has to be of its declared type, and among the values that the type allows.
    pub fn checks_types(self) -> bool {
        matches!(self, Engine::Standard | Engine::Trisotech)
    }

    pub fn is_drools(self) -> bool {
        matches!(self, Engine::Drools | Engine::Trisotech)
    }

    /// Whether `<inputData>`, `<inputValues>` and `<outputValues>` are more than documentation.
    /// If they are not, any name is a variable of the process.
    pub fn reads_declarations(self) -> bool {
        self == Engine::Standard || self.is_drools()
    }

    /// Whether a decision reads those that it requires by the names of their outputs.
    pub fn passes_outputs(self) -> bool {
        matches!(self, Engine::Camunda7 | Engine::Flowable)
    }
}
