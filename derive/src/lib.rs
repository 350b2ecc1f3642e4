//! `#[derive(Event)]`, which the `rowmatch` crate exports.

use proc_macro::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DataStruct, DeriveInput, Error, Field, Fields, LitStr, parse_quote};

/// Lets a struct be an event, or a record inside one.
///
/// A field takes `#[rowmatch(rename = "name")]` or `#[rowmatch(skip)]`.
#[proc_macro_derive(Event, attributes(rowmatch))]
pub fn derive_event(input: TokenStream) -> TokenStream {
    let expansion = syn::parse(input).and_then(expand);
    expansion.unwrap_or_else(|error| error.into_compile_error().into())
}

fn expand(mut input: DeriveInput) -> Result<TokenStream, Error> {
    let Data::Struct(DataStruct { fields: Fields::Named(named), .. }) = &input.data else {
        return Err(Error::new(input.ident.span(), "an event is a struct with named fields"));
    };
    let is_generic = input.generics.type_params().next().is_some();
    let (mut fields, mut values, mut inner) = (Vec::new(), Vec::new(), Vec::new());
    for field in &named.named {
        let (Some(name), member, ty) = (name_of(field)?, &field.ident, &field.ty) else { continue };
        if is_generic {
            let bounds = &mut input.generics.make_where_clause().predicates;
            bounds.push(parse_quote!(#ty: ::rowmatch::ToValue));
        }
        // With the span of the field's type, an error points at the type that does not suit.
        let to_value = quote_spanned!(ty.span()=> <#ty as ::rowmatch::ToValue>);
        fields.push(quote!(::rowmatch::Field::new(#name, #to_value::ty())));
        inner.push(quote!(#to_value::IS_FINITE));
        values.push(quote!(#to_value::to_value(&self.#member, arena)));
    }
    let (name, (parameters, arguments, bounds)) = (&input.ident, input.generics.split_for_impl());
    Ok(quote! {
        #[automatically_derived]
        impl #parameters ::rowmatch::ToValue for #name #arguments #bounds {
            const IS_FINITE: () = { #(#inner;)* };

            fn ty() -> ::rowmatch::Type {
                let () = Self::IS_FINITE;
                ::rowmatch::Kind::Record([#(#fields),*].into()).into()
            }

            fn to_value<'__a>(&'__a self, arena: &'__a ::rowmatch::Arena) -> ::rowmatch::Value<'__a> {
                ::rowmatch::Value::Record(arena.values([#(#values),*]))
            }
        }

        #[automatically_derived]
        impl #parameters ::rowmatch::Event for #name #arguments #bounds {
            #[inline(always)]
            fn decided_by<'__a>(
                &'__a self,
                matcher: &'__a ::rowmatch::Matcher,
                scratch: &'__a mut ::rowmatch::Scratch,
            ) -> ::core::result::Result<::rowmatch::Decision<'__a>, ::rowmatch::EventError> {
                let ty = <Self as ::rowmatch::ToValue>::ty;
                matcher.decide_fields(ty, scratch, #[inline(always)] |arena| [#(#values),*])
            }
        }
    }
    .into())
}

/// The name by which `field` binds, unless it is skipped.
fn name_of(field: &Field) -> Result<Option<String>, Error> {
    let (mut name, mut is_skipped) = (field.ident.as_ref().map(|it| it.unraw().to_string()), false);
    for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("rowmatch")) {
        attribute.parse_nested_meta(|option| {
            if option.path.is_ident("rename") {
                name = Some(option.value()?.parse::<LitStr>()?.value());
            } else if option.path.is_ident("skip") {
                is_skipped = true;
            } else {
                return Err(option.error("expected `rename = \"name\"` or `skip`"));
            }
            Ok(())
        })?;
    }
    Ok(name.filter(|_| !is_skipped))
}
