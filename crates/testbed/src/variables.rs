//! A container's environment, as a kubelet works it out.

use anyhow::Context;
use k8s_openapi::api::core::v1::Container;

pub type Variables = Vec<(String, String)>;

/// `given`, and then the container's own. `fields` are the pod's, by their paths.
pub fn of(container: &Container, mut given: Variables, fields: &[(&str, &str)]) -> anyhow::Result<Variables> {
    for variable in container.env.iter().flatten() {
        let value = match &variable.value_from {
            None => expand(variable.value.as_deref().unwrap_or_default(), &given),
            Some(source) => {
                let path = source.field_ref.as_ref().map(|field| field.field_path.as_str());
                let field = fields.iter().find(|(known, _)| Some(*known) == path);
                field
                    .with_context(|| format!("the source of {} is not simulated", variable.name))?
                    .1
                    .to_owned()
            }
        };
        given.push((variable.name.clone(), value));
    }
    Ok(given)
}

/// `$(NAME)` is a variable, and `$$` is `$`.
pub fn expand(text: &str, variables: &[(String, String)]) -> String {
    let fill = |part: &str| {
        variables
            .iter()
            .fold(part.to_owned(), |text, (name, value)| text.replace(&format!("$({name})"), value))
    };
    Vec::from_iter(text.split("$$").map(fill)).join("$")
}
