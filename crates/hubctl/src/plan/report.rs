//! A plan, for people and for programs.

use hub_core::conditions::counted;
use serde_json::json;

use super::forecast::Forecast;
use crate::output::{self, Format, printable};

const WAVES_SHOWN: usize = 10;

pub fn print(format: Format, forecasts: &[Forecast]) -> anyhow::Result<()> {
    output::show(format, &json!({"placements": forecasts}), || match forecasts {
        [] => "No placement would change.".to_owned(),
        all => all.iter().flat_map(lines).map(|line| printable(&line) + "\n").collect(),
    })
}

fn lines(forecast: &Forecast) -> Vec<String> {
    let (clusters, namespace) = (|names: &[String]| counted("cluster", names), forecast.namespace.iter());
    let name = namespace.chain([&forecast.name]).cloned().collect::<Vec<_>>().join("/");
    let mut lines = vec![format!("{} placement {name}", forecast.action)];
    for (title, names) in
        [("gains", &forecast.added), ("leaves", &forecast.removed), ("changes", &forecast.changed)]
    {
        lines.extend((!names.is_empty()).then(|| format!("  {title} {}", clusters(names))));
    }
    if !forecast.held.is_empty() {
        lines.push(format!("  HELD for {}, until `hubctl approve removal`", clusters(&forecast.held)));
    }
    lines.extend(forecast.notes.iter().map(|note| format!("  note: {note}")));
    let steps = forecast.order.iter().take(WAVES_SHOWN).enumerate();
    lines.extend(steps.map(|(number, wave)| {
        format!("  step {} of {}: {}", number + 1, forecast.order.len(), clusters(wave))
    }));
    for group in forecast.diffs.iter().filter(|group| !group.diff.is_empty()) {
        lines.extend([String::new(), format!("  on {}:", clusters(&group.clusters))]);
        lines.extend(group.diff.lines().map(|line| format!("    {line}")));
    }
    lines.push(String::new());
    lines
}
