//! Rewrites CEL where the interpreter would give another result than Kubernetes does.

use kube_cel::cel::common::ast::{CallExpr, EntryExpr, Expr, IdedExpr, LiteralValue, operators};

/// A function that turns a boolean into text, which the interpreter's `string` does not, and leaves all else.
pub const SPELL_BOOLEAN: &str = "@spell_boolean";

pub fn correct(node: &mut IdedExpr) {
    match &mut node.expr {
        // Indexing is right. Selecting fails on a missing optional field, and gives `false` on all but maps.
        Expr::Select(select) => {
            correct(&mut select.operand);
            let field =
                IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::String(select.field.as_str().into())) };
            let arguments = [std::mem::take(&mut *select.operand), field];
            *node = match select.test {
                true => method(Some(call(operators::OPT_INDEX, arguments)), "hasValue", []),
                false => call(operators::INDEX, arguments),
            };
        }
        Expr::Call(called) => {
            called.target.as_deref_mut().into_iter().chain(&mut called.args).for_each(correct);
            match called.func_name.as_str() {
                operators::OPT_SELECT => operators::OPT_INDEX.clone_into(&mut called.func_name),
                "string" => called
                    .args
                    .iter_mut()
                    .for_each(|value| *value = call(SPELL_BOOLEAN, [std::mem::take(value)])),
                _ => {}
            }
        }
        Expr::Comprehension(each) => {
            [&mut each.iter_range, &mut each.loop_step].into_iter().for_each(correct);
            absorb_errors(node);
        }
        Expr::List(list) => list.elements.iter_mut().for_each(correct),
        Expr::Map(map) => {
            for entry in &mut map.entries {
                if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                    [&mut entry.key, &mut entry.value].into_iter().for_each(correct);
                }
            }
        }
        Expr::Ident(_) | Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => {}
    }
}

/// An item that fails must not matter to `exists` or `all` if another decides the result, but the interpreter
/// stops at it. So a pass that skips such items comes first, and the strict one only if that decides nothing.
fn absorb_errors(node: &mut IdedExpr) {
    let mut lenient = node.clone();
    let Expr::Comprehension(each) = &mut lenient.expr else { return };
    let Expr::Call(step) = &mut each.loop_step.expr else { return };
    let [_, test] = &mut step.args[..] else { return };
    let (not, unless_false) = (operators::LOGICAL_NOT, operators::NOT_STRICTLY_FALSE);
    let (joint, strict) = (step.func_name.clone(), std::mem::take(test));
    *test = match joint.as_str() {
        operators::LOGICAL_OR => call(not, [call(unless_false, [call(not, [strict])])]),
        operators::LOGICAL_AND => call(unless_false, [strict]),
        _ => return,
    };
    *node = call(&joint, [lenient, std::mem::take(node)]);
}

fn call<const N: usize>(name: &str, arguments: [IdedExpr; N]) -> IdedExpr {
    method(None, name, arguments)
}

fn method<const N: usize>(target: Option<IdedExpr>, name: &str, arguments: [IdedExpr; N]) -> IdedExpr {
    let called =
        CallExpr { func_name: name.to_owned(), target: target.map(Box::new), args: arguments.into() };
    IdedExpr { id: 0, expr: Expr::Call(called) }
}
