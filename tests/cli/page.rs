//! `report.html` and its plots.

use std::fs;

use serde_json::{Value, json};

use crate::browser::Browser;
use crate::history::wrong_flag;
use crate::log::{Log, approved, error, exit, killed, ok, refused, sessions};
use crate::scratch::{Scratch, files};

const HOSTILE: &str =
    "</text></svg></style><img src=x onerror=document.title=1><script>document.title=1</script>\u{ffff}";

#[test]
fn the_page_opens_and_narrows_in_a_browser_and_runs_nothing() {
    let markup = "<img id=planted src=x onerror=alert(document)>";
    let hostile = Log::new(markup).cwd(&format!("/work/\"'>{markup}")).bash(HOSTILE, refused());
    let hostile = hostile.call(HOSTILE, json!({}), error(markup)).bash("make all", killed());
    let scratch = Scratch::with_logs(
        [sessions("a", 3, wrong_flag), sessions("b", 7, |log| log.bash("rm a", refused()))].concat(),
    );
    scratch.write("logs/hostile.jsonl", hostile.text());
    scratch.run(&["run", "logs", "--out", "out"]);
    let Some(browser) = Browser::start(&scratch.path("home")) else { return };
    let url = format!("file://{}", scratch.path("out/report.html").display());
    browser.log("performance");
    browser.post("/url", json!({ "url": url }));

    assert!(browser.shown("#change .added").concat().contains("`rm`"));
    assert!(browser.shown("#change .command")[0].starts_with("failstream accept p-"));
    assert!(browser.shown("#findings li").is_empty());
    browser.click("#findings summary");
    assert!(browser.shown("#findings li")[0].contains("denied (person)"));

    browser.click("#category option:nth-child(4)");
    assert_eq!(browser.shown("#findings h3"), ["timeout"]);
    assert!(browser.shown("#change .item").is_empty());
    browser.click("#category option");
    let denials = "#findings [data-category='0'] .item";
    assert_eq!(browser.shown(denials).len(), 5);
    browser.click("#findings .more");
    assert_eq!(browser.shown(denials).len(), 8);
    browser.click("#project option[value='1']");
    assert!(matches!(&browser.shown(denials)[..], [only] if only.contains("<script>document.title=1</script>")));

    assert!(browser.shown("svg text").concat().contains("<img id=planted"));
    assert_eq!(
        browser.evaluate("[document.title, document.querySelectorAll('img, script').length]"),
        json!(["failstream report", 0])
    );
    browser.post(
        "/goog/cdp/execute",
        json!({
            "cmd": "Emulation.setDeviceMetricsOverride",
            "params": { "width": 360, "height": 800, "deviceScaleFactor": 1, "mobile": false },
        }),
    );
    assert_eq!(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), true);
    assert_eq!(browser.log("browser"), [""; 0]);
    let events = browser.log("performance").into_iter().map(|text| serde_json::from_str::<Value>(&text).unwrap());
    let requests = events.filter(|event| event["message"]["method"] == "Network.requestWillBeSent");
    let urls: Vec<_> = requests.map(|event| event["message"]["params"]["request"]["url"].clone()).collect();
    assert_eq!(urls.iter().filter(|it| *it != "data:,").collect::<Vec<_>>(), [&url]);

    for plot in files(&scratch.path("out/plots")) {
        browser.post("/url", json!({ "url": format!("file://{}", plot.display()) }));
        assert_eq!(browser.evaluate("document.querySelectorAll('parsererror, img, script').length"), 0, "{plot:?}");
    }
}

#[test]
fn an_anonymous_report_keeps_no_command_path_or_name() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("hush")).unwrap();
    let project = scratch.path("hush");
    scratch.ingest(sessions("hush", 4, |log| {
        let log = log.cwd(project.to_str().unwrap()).model("hush").bash("make hush", approved());
        let log = log.bash("hush --x", exit("unknown flag: --x")).bash("hush", ok("")).bash("./hush push", refused());
        log.read("hush", error("File does not exist. hush")).call(
            "mcp__hush",
            json!({}),
            error("InputValidationError: hush"),
        )
    }));
    scratch.run(&["accept", &scratch.proposal_id("teach"), "--yes"]);
    let written =
        || files(&scratch.path("out")).iter().map(|file| fs::read_to_string(file).unwrap()).collect::<String>();
    let named = scratch.json(&["report", "--out", "out", "--project", "hush"]);
    let page = scratch.read("out/report.html").unwrap();
    assert!(page.contains("--project=hush</pre>") && page.contains("by principal"));
    assert!(scratch.read("out/report.md").unwrap().contains("](plots/groups.svg)"));

    let anonymous = scratch.json(&["report", "--out", "out", "--project", "hush", "--anonymize"]);
    let study = scratch.stdout(&["taxonomy", "frequency", "--by", "project", "--anonymize", "--format", "json"]);
    for word in ["hush", "principal", scratch.path("").to_str().unwrap()] {
        assert!(!written().contains(word) && !study.contains(word), "{word}");
    }
    for list in ["proposals", "effects", "findings"] {
        let length = |report: &Value| report[list].as_array().unwrap().len();
        assert!(length(&named) > 0 && length(&named) == length(&anonymous), "{list}");
    }
}

#[test]
fn long_lists_are_capped_and_say_so() {
    let log = Log::new("s").times(130, |log, index| log.bash(&format!("job{index} {}", "<x> ".repeat(2000)), killed()));
    let scratch = Scratch::with_logs([log]);
    scratch.run(&["report", "--out", "out"]);
    let page = scratch.read("out/report.html").unwrap();
    assert!(page.contains("of 130 findings shown. This page holds 100;") && page.len() < 300_000);
}
