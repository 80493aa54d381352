//! Runs the study's queries, on the real calls and on variations of them.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use failstream_engine::{Engine, Scope, Table, Variant};
use failstream_queries::{Layer, Role};
use failstream_study::chance::Firing;
use failstream_study::{
    Cluster, Group, Session, Study, accuracy, chance, consequence, coverage, decay, frequency, leftovers, sensitivity,
    verdict,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::analysis::Analysis;
use crate::setup::Setup;
use crate::{Progress, labels};

/// A mean needs fewer rounds than a test does.
const DECAY_SHUFFLES: u32 = 5;

/// Which study to make.
pub struct Request<'a> {
    /// A field of [`Study`]; None for all.
    pub part: Option<&'a str>,
    pub by: Option<Grouping>,
    pub resample: Cluster,
    pub shuffles: u32,
    pub labels: Option<&'a Path>,
    pub anonymize: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    Agent,
    Model,
    Project,
    Tag,
}

/// Audits are no part of the taxonomy.
pub fn open(setup: &Setup, scope: Scope) -> Result<Analysis> {
    let mut catalog = setup.config.catalog()?;
    catalog.retain_classifiers(|query| query.category() != "audit");
    Analysis::without_cache(setup, scope, catalog)
}

/// Cases to label, `size` of each sort.
pub fn sample(analysis: &Analysis, size: u32) -> Result<Table> {
    Ok(analysis.engine.table(&analysis.query("study_sample")?, &[&size.to_string()])?)
}

pub fn modes(analysis: &Analysis) -> Result<Vec<failstream_study::modes::Mode>> {
    let sessions = sessions(analysis)?;
    let everyone = Group::new(String::new(), &sessions, Cluster::Session);
    Ok(failstream_study::modes::of(&everyone, &all(&analysis.engine, "stretches ORDER BY thread_id, stretch")?))
}

fn all<T: DeserializeOwned>(engine: &Engine, view: &str) -> Result<Vec<T>> {
    Ok(engine.rows(&format!("SELECT * FROM {view}"), &[])?)
}

pub(crate) fn sessions(analysis: &Analysis) -> Result<Vec<Session>> {
    all(&analysis.engine, "study_sessions ORDER BY session_id")
}

/// The largest first. A session may have several tags, and is then in several groups.
fn groups<'a>(analysis: &Analysis, sessions: &'a [Session], args: &Request) -> Result<Vec<Group<'a>>> {
    #[derive(Deserialize)]
    struct Tag {
        session_id: String,
        key: String,
        value: String,
    }
    let mut tags: BTreeMap<String, Vec<String>> = BTreeMap::new();
    if args.by == Some(Grouping::Tag) {
        for tag in all::<Tag>(&analysis.engine, "session_tags")? {
            tags.entry(tag.session_id).or_default().push(format!("{}={}", tag.key, tag.value));
        }
    }
    let mut members: BTreeMap<String, Vec<&Session>> = BTreeMap::new();
    for session in sessions {
        let known = |name: &Option<String>| vec![name.clone().unwrap_or_else(|| "unknown".to_owned())];
        let names = match args.by {
            None => vec!["all".to_owned()],
            Some(Grouping::Agent) => vec![session.agent.clone()],
            Some(Grouping::Model) => known(&session.model),
            Some(Grouping::Project) => known(&session.project),
            Some(Grouping::Tag) => tags.remove(&session.session_id).unwrap_or_else(|| vec!["untagged".to_owned()]),
        };
        names.into_iter().for_each(|name| members.entry(name).or_default().push(session));
    }
    let mut members: Vec<_> = members.into_iter().collect();
    members.sort_by_key(|(_, sessions)| std::cmp::Reverse(sessions.len()));
    let group = |(index, (name, sessions))| {
        let name = match args.by.filter(|_| args.anonymize) {
            Some(Grouping::Project) => format!("project {}", index + 1),
            Some(Grouping::Tag) => format!("tag {}", index + 1),
            _ => name,
        };
        Group::new(name, sessions, args.resample)
    };
    Ok(members.into_iter().enumerate().map(group).collect())
}

pub fn make(analysis: &Analysis, args: &Request, progress: Progress) -> Result<Study> {
    let judged = args.labels.map(|path| labels::judge(analysis, path)).transpose()?.unwrap_or_default();
    let sessions = sessions(analysis)?;
    let groups = &groups(analysis, &sessions, args)?[..];
    let engine = &analysis.engine;
    let wants = |parts: &[&str]| args.part.is_none_or(|part| parts.contains(&part));
    let categories = analysis.categories()?;
    let pairs = || groups.iter().flat_map(|group| categories.iter().map(move |category| (group, category)));
    let mut study = Study::default();
    if wants(&["verdicts", "frequency", "consequence"]) {
        let counts = all(engine, "study_frequency")?;
        study.frequency = pairs().map(|(group, category)| frequency::of(group, category, &counts)).collect();
        study.consequence = pairs().filter_map(|(group, category)| consequence::of(group, category, &counts)).collect();
    }
    if wants(&["coverage"]) {
        let losses = all(engine, "study_coverage")?;
        study.coverage = groups.iter().flat_map(|group| coverage::of(group, &categories, &losses)).collect();
    }
    if wants(&["families", "leftovers"]) {
        let failures = all(engine, "study_failures")?;
        study.families = groups.iter().flat_map(|group| leftovers::families(group, &failures)).collect();
        study.leftovers = groups.iter().flat_map(|group| leftovers::of(group, &failures)).collect();
    }
    if wants(&["verdicts", "decay"]) {
        let (real, shuffled) = with_shuffles(analysis, "study_decay", DECAY_SHUFFLES, &|_, _| ())?;
        study.decay = groups.iter().flat_map(|group| decay::of(group, &real, &shuffled)).collect();
    }
    if wants(&["verdicts", "chance"]) {
        study.chance = test_against_chance(analysis, groups, args.shuffles, progress)?;
        study.verdicts = rule(analysis, &study);
    }
    if wants(&["sensitivity"]) {
        study.sensitivity = move_thresholds(analysis, groups)?;
    }
    study.accuracy = groups.iter().flat_map(|group| accuracy::of(group, &judged)).collect();
    if args.anonymize {
        study.anonymize();
    }
    Ok(study)
}

/// A view's rows on the real calls, and on each of several orders of them.
fn with_shuffles<T: DeserializeOwned>(
    analysis: &Analysis,
    view: &str,
    rounds: u32,
    progress: Progress,
) -> Result<(Vec<T>, Vec<Vec<T>>)> {
    let real = all(&analysis.engine, view)?;
    let sql = analysis.query("shuffled_calls")?;
    let mut catalog = analysis.catalog.clone();
    catalog.retain_classifiers(|query| query.needs_order);
    let round = |seed: u32| Variant {
        catalog: catalog.clone(),
        changed: "call_facts".to_owned(),
        rows: Some((sql.clone(), seed.to_string())),
    };
    let mut done = 0;
    let on_done = || {
        done += 1;
        progress(done, rounds.into());
    };
    Ok((real, analysis.engine.rows_in_variants((0..rounds).map(round), &format!("SELECT * FROM {view}"), on_done)?))
}

fn test_against_chance(
    analysis: &Analysis,
    groups: &[Group],
    rounds: u32,
    progress: Progress,
) -> Result<Vec<chance::Chance>> {
    let (real, shuffled) = with_shuffles(analysis, "study_firings", rounds, progress)?;
    let classifiers: Vec<_> = analysis.catalog.with_role(Role::Classifier).collect();
    let mut tested = Vec::new();
    for category in classifiers.chunk_by(|one, other| one.category() == other.category()) {
        let is_whole = category.iter().all(|query| query.needs_order);
        tested.extend(is_whole.then(|| category[0].category()));
        if !is_whole || category.len() > 1 {
            tested.extend(category.iter().filter(|query| query.needs_order).map(|query| query.id.as_str()));
        }
    }
    let tests = groups.iter().flat_map(|group| tested.iter().map(|name| chance::of(group, name, &real, &shuffled)));
    Ok(tests.collect())
}

fn rule(analysis: &Analysis, study: &Study) -> Vec<verdict::Ruling> {
    let threshold = |name| analysis.catalog.threshold(&format!("study_frequency.{name}")).unwrap_or_default();
    let rules = verdict::Rules {
        min_sessions: threshold("min_sessions"),
        min_cases: threshold("min_cases"),
        rare_share: threshold("rare_share"),
        min_share: threshold("min_share"),
    };
    let ruling = |it: &frequency::Frequency| {
        let chance = study.chance.iter().find(|test| test.group == it.group && test.classifier == it.category);
        let rates = study.decay.iter().filter(|row| row.group == it.group && it.category == "decay");
        verdict::of(it, chance, decay::conclusion(rates), rules)
    };
    study.frequency.iter().map(ruling).collect()
}

fn move_thresholds(analysis: &Analysis, groups: &[Group]) -> Result<Vec<sensitivity::Sensitivity>> {
    let Analysis { engine, catalog, .. } = analysis;
    let present: Vec<Firing> = all(engine, "study_firings")?;
    let (mut trials, mut variants) = (Vec::new(), Vec::new());
    for (name, threshold) in catalog.thresholds().filter(|(_, threshold)| threshold.value > 0.0) {
        let owner = name.rsplit_once('.').unwrap_or_default().0;
        // These decide which sessions form a project, and are no part of any classifier.
        if catalog.view(owner).is_some_and(|view| view.layer == Layer::Store) {
            continue;
        }
        let dependents = engine.made_from(owner);
        let mut catalog = catalog.clone();
        catalog.retain_classifiers(|query| dependents.contains(&query.id));
        let classifiers: Vec<_> = catalog.with_role(Role::Classifier).map(|query| query.id.clone()).collect();
        if classifiers.is_empty() {
            continue;
        }
        for value in threshold.neighbours() {
            catalog.set_threshold(&name, value)?;
            variants.push(Variant { catalog: catalog.clone(), changed: owner.to_owned(), rows: None });
        }
        trials.push((name, classifiers, threshold));
    }
    let moved: Vec<Vec<Firing>> = engine.rows_in_variants(variants, "SELECT * FROM study_firings", || ())?;
    let mut rows = Vec::new();
    for group in groups {
        let first = rows.len();
        for ((name, classifiers, threshold), moved) in trials.iter().zip(moved.chunks(2)) {
            let [lower, higher] = threshold.neighbours();
            let settings = [(lower, &moved[0][..]), (threshold.value, &present[..]), (higher, &moved[1][..])];
            rows.extend(classifiers.iter().map(|classifier| sensitivity::of(group, classifier, name, settings)));
        }
        rows[first..].sort_by(|one, other| one.classifier.cmp(&other.classifier));
    }
    Ok(rows)
}
