//! The dashboard and the alert rules, against a real `/metrics` and Prometheus's own tool.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use throng_client::Credentials;

use crate::process::Folder;

const DASHBOARD: &str = include_str!("../../../docs/monitoring/dashboard.json");
const ALERTS: &str = include_str!("../../../docs/monitoring/alerts.yml");
/// Prometheus adds these to every series.
const TARGET_LABELS: [&str; 2] = ["job", "instance"];

/// An expression, and the text that is filled in from its labels.
struct Query(String, String);

fn panels() -> Vec<Query> {
    let dashboard: Value = serde_json::from_str(DASHBOARD).unwrap();
    let targets = dashboard["panels"].as_array().unwrap().iter().filter_map(|it| it["targets"].as_array());
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    targets.flatten().map(|target| Query(text(&target["expr"]), text(&target["legendFormat"]))).collect()
}

fn alerts() -> BTreeMap<&'static str, Query> {
    let rules = ALERTS.split("- alert: ").skip(1).map(|rule| {
        let expression = rule.lines().find_map(|line| line.trim().strip_prefix("expr: ")).unwrap();
        (rule.lines().next().unwrap(), Query(expression.into(), rule.replace("$labels.", "")))
    });
    rules.collect()
}

/// Each text that stands between these two.
fn between<'a>(text: &'a str, open: &'a str, close: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(open).skip(1).map(move |rest| rest.split(close).next().unwrap().trim())
}

/// The labels in the braces at the start of a text, with their values.
fn labels(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let inside = text.strip_prefix('{').and_then(|rest| rest.split('}').next());
    let pairs =
        inside.into_iter().flat_map(|inside| inside.split(',')).filter_map(|pair| pair.split_once('='));
    pairs.map(|(name, value)| (name.trim(), value.trim_matches(['~', '"'])))
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|it: char| it != '_' && !it.is_ascii_alphanumeric()).unwrap_or(text.len()))
}

struct Metric<'a> {
    only_rises: bool,
    labels: BTreeSet<(&'a str, &'a str)>,
}

fn read_metrics(text: &str) -> BTreeMap<String, Metric<'_>> {
    let mut metrics = BTreeMap::new();
    for (name, kind) in text.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split_once(' ')) {
        for suffix in if kind == "histogram" { &["_bucket", "_sum", "_count"][..] } else { &[""] } {
            metrics
                .insert(format!("{name}{suffix}"), Metric { only_rises: kind != "gauge", labels: [].into() });
        }
    }
    for (name, rest) in text.lines().filter(|line| line.starts_with("throng_")).map(split_name) {
        metrics.get_mut(name).unwrap().labels.extend(labels(rest));
    }
    metrics
}

fn mistakes(Query(expression, text): &Query, metrics: &BTreeMap<String, Metric>) -> Vec<String> {
    let (mut mistakes, mut known) = (Vec::new(), BTreeSet::from(TARGET_LABELS));
    for (start, _) in expression.match_indices("throng_") {
        let (name, rest) = split_name(&expression[start..]);
        let Some(metric) = metrics.get(name) else {
            mistakes.push(format!("there is no {name}"));
            continue;
        };
        if ["rate(", "increase("].iter().any(|it| expression[..start].ends_with(it)) && !metric.only_rises {
            mistakes.push(format!("{name} is a gauge"));
        }
        let unknown = labels(rest).filter(|it| !TARGET_LABELS.contains(&it.0) && !metric.labels.contains(it));
        mistakes.extend(unknown.map(|(label, value)| format!("{name} has no {label}={value}")));
        known.extend(metric.labels.iter().map(|it| it.0));
    }
    let groups = ["by (", "on (", "ignoring ("].into_iter().flat_map(|word| between(expression, word, ")"));
    let used = groups.flat_map(|group| group.split(", ")).chain(between(text, "{{", "}}"));
    mistakes.extend(
        used.filter(|label| !known.contains(label)).map(|label| format!("there is no label {label}")),
    );
    mistakes
}

#[test]
fn every_metric_and_label_of_the_dashboard_and_the_alerts_is_in_a_servers_metrics() {
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    // Rules are counted once they have run.
    let text = realm.enter(Credentials::Guest).until(|_| {
        String::from_utf8(realm.get("/metrics").1)
            .ok()
            .filter(|text| text.contains("throng_rule_seconds_total{"))
    });
    let metrics = read_metrics(&text);
    let queries = Vec::from_iter(panels().into_iter().chain(alerts().into_values()));
    assert!(queries.len() > 40);
    for query in &queries {
        assert_eq!(mistakes(query, &metrics), [""; 0], "in {}", query.0);
    }

    let wrong =
        r#"sum by (map) (rate(throng_players[1m])) + throng_pets + throng_tick_seconds_bucket{le="7"}"#;
    assert_eq!(mistakes(&Query(wrong.into(), "{{zone}}".into()), &metrics).len(), 5);
}

#[test]
fn every_alert_is_in_the_manual_and_in_the_rules_tests() {
    let texts = [
        include_str!("../../../docs/monitoring.md"),
        include_str!("../../../docs/monitoring/alerts.test.yml"),
    ];
    for name in alerts().into_keys() {
        assert!(texts.iter().all(|text| text.contains(name)), "{name}");
    }
}

#[test]
#[ignore = "needs promtool"]
fn promtool_passes_the_alert_rules_their_tests_and_the_dashboards_queries() {
    let (folder, files) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/monitoring"));
    let rules = panels().into_iter().enumerate().map(|(index, Query(expression, _))| {
        json!({"record": format!("panel:{index}"), "expr": expression.replace("$__rate_interval", "1m")})
    });
    folder.write(
        "panels.yml",
        json!({"groups": [{"name": "panels", "rules": Vec::from_iter(rules)}]}).to_string(),
    );
    for (verb, file) in [
        ("check", files.join("alerts.yml")),
        ("test", files.join("alerts.test.yml")),
        ("check", folder.path("panels.yml")),
    ] {
        let output =
            Command::new("promtool").args([verb, "rules"]).arg(file).output().expect("promtool is missing");
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
        );
    }
}
