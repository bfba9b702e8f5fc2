//! The parts that pages are made of. maud escapes all text, and nothing here opts out of that.

pub mod frame;
pub mod states;

use hub_core::conditions::Condition;
use hub_core::records::Labels;
use hub_core::{Key, Timestamp};
use maud::{Markup, Render, html};
use operations::text;

use crate::params::Params;
use states::{State, Tone};

const ROWS_PER_PAGE: usize = 100;
/// In a larger grid the cells have no room for names.
const NAMED_CELLS: usize = 60;

pub fn cluster_link(name: &str) -> String {
    Params::naming(&Key::named(name)).link("/cluster")
}

pub fn placement_link(key: &Key) -> String {
    Params::naming(key).link("/placement")
}

pub fn explanation_link(placement: &Key, cluster: &str) -> String {
    Params::naming(placement).with("cluster", cluster).link("/placement")
}

/// The script keeps it current.
pub fn when(time: Option<Timestamp>) -> Markup {
    html! {
        @if let Some(time) = time {
            time datetime=(time) title=(time.strftime("%F %T UTC")) { (text::relative(time)) }
        } @else {
            "never"
        }
    }
}

/// A message, with what it has in backticks as code.
pub fn prose(text: &str) -> Markup {
    html! {
        @for (position, part) in text.split('`').enumerate() {
            @if position % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

pub fn note(text: impl Render) -> Markup {
    html! { p.note { (text) } }
}

pub fn hidden(what: &str) -> Markup {
    note(format!("You may not list {what}."))
}

pub fn panel(title: &str, body: Markup) -> Markup {
    html! { section.panel { h2 { (title) } (body) } }
}

pub fn table(header: &[&str], rows: Markup) -> Markup {
    html! {
        div.scroll {
            table {
                thead { tr { @for title in header { th scope="col" { (title) } } } }
                tbody { (rows) }
            }
        }
    }
}

pub fn labels(labels: &Labels) -> Markup {
    let own = labels.iter().filter(|(key, _)| *key != hub_core::api::placement::MEMBER_NAME_LABEL);
    html! { @for (key, value) in own { span.tag { (key) "=" (value) } " " } }
}

pub fn conditions(all: &[Condition]) -> Markup {
    let rows = html! {
        @for condition in all {
            tr {
                td { (condition.type_) }
                td { (format!("{:?}", condition.status)) }
                td { (when(condition.last_transition_time.time())) }
                td { (prose(&condition.message)) }
            }
        }
    };
    table(&["Condition", "Status", "Since", "Message"], rows)
}

pub struct Cell<'a> {
    pub name: &'a str,
    pub state: State,
    pub link: String,
    pub is_current: bool,
}

/// One stop for the Tab key. The arrow keys move within it. `total` is how many cells the page has.
pub fn grid(label: &str, cells: &[Cell], total: usize) -> Markup {
    let is_named = total <= NAMED_CELLS;
    html! {
        div.cells.named[is_named] role="group" aria-label=(label) {
            @for (position, Cell { name, state, link, is_current }) in cells.iter().enumerate() {
                @let title = format!("{name}: {}", state.word);
                a class=(state.tone.class()) id={ "cell-" (name) } href=(link) title=(title) aria-label=(title)
                    aria-current=[is_current.then_some("true")] tabindex=[(position > 0).then_some(-1)] {
                    (state.tone.sign())
                    @if is_named { " " (name) }
                }
            }
        }
    }
}

/// How many there are of each state. It is the legend, and each entry filters by its state.
pub fn legend(path: &str, params: &Params, states: impl Iterator<Item = State>) -> Markup {
    let mut counts = std::collections::BTreeMap::<(Tone, &str), usize>::new();
    states.for_each(|state| *counts.entry((state.tone, state.word)).or_default() += 1);
    let link = |state| params.with("state", state).with("page", "").link(path);
    html! {
        nav.legend aria-label="Filter by state" {
            a id="state-all" href=(link("")) aria-current=[params.get("state").is_empty().then_some("true")] {
                "All " b { (counts.values().sum::<usize>()) }
            }
            @for (&(tone, word), count) in &counts {
                a id={ "state-" (word) } href=(link(word)) aria-current=[(params.get("state") == word).then_some("true")] {
                    (State { tone, word }) " " b { (count) }
                }
            }
        }
    }
}

/// A search that keeps the URL's other fields, but for those of `more`, which are `replaced`.
pub fn search(path: &str, params: &Params, replaced: &str, more: Markup) -> Markup {
    html! {
        form.search action=(path) role="search" {
            @for (name, value) in params.iter().filter(|(name, _)| !["q", "page", replaced].contains(&name.as_str())) {
                input type="hidden" name=(name) value=(value);
            }
            input id="search" type="search" name="q" value=(params.get("q")) aria-label="Search" placeholder="Name or key=value  ( / )";
            (more)
            button { "Search" }
        }
    }
}

/// The rows of the page that the URL asks for, and the links to the others.
pub fn paged<'a, T>(path: &str, params: &Params, rows: &'a [T]) -> (&'a [T], Markup) {
    let pages = rows.len().div_ceil(ROWS_PER_PAGE).max(1);
    let page = params.get("page").parse().unwrap_or(1_usize).clamp(1, pages);
    let link = |page: usize| params.with("page", &page.to_string()).link(path);
    let links = html! {
        @if pages > 1 {
            nav.pages aria-label="Pages" {
                @if page > 1 { a href=(link(page - 1)) { "Previous" } }
                span { "Page " (page) " of " (pages) }
                @if page < pages { a href=(link(page + 1)) { "Next" } }
            }
        }
    };
    (rows.chunks(ROWS_PER_PAGE).nth(page - 1).unwrap_or_default(), links)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_a_message_stays_text() {
        assert_eq!(prose("<b> `<i>\"` &").into_string(), "&lt;b&gt; <code>&lt;i&gt;&quot;</code> &amp;");
    }

    #[test]
    fn any_page_number_shows_a_page_that_exists() {
        let rows = Vec::from_iter(0..250);
        let first = |page| paged("/", &Params::default().with("page", page), &rows).0[0];
        assert_eq!(["", "0", "2", "9", "-1", "x"].map(first), [0, 0, 100, 200, 0, 0]);
    }
}
