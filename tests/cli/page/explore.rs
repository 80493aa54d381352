//! Each job of the page, in one session of a real browser.

use serde_json::{Value, json};

use crate::browser::{Browser, ENTER, ESCAPE, HOME};
use crate::history::wrong_flag;
use crate::log::{Log, error, killed, ok, refused, sessions};
use crate::scratch::{Scratch, files};

const HOSTILE: &str =
    "</script></text></svg></style><!--<img src=x onerror=document.title=1><script>document.title=1</script>\u{ffff}";
const MARKUP: &str = "<img id=planted src=x onerror=alert(document)>";

const TOTALS: &str = "#totals dd";
const PROPOSALS: &str = "#change .title";
const FINDINGS: &str = "#findings summary";
const PROJECTS: &str = "[data-figure=projects] tbody button";

/// | project | agent | day | sessions | calls | failed |
/// |---|---|---|---|---|---|
/// | shop | claude-code | 06-01 | 3 | 24 | 3 |
/// | a hostile name | claude-code | 06-01 | 1 | 3 | 3 |
/// | shop | robot | 06-20 | 1 | 1 | 0 |
/// | shop | robot | none | 1 | 1 | 0 |
/// | blog | claude-code | 07-11 | 12 | 12 | 12 |
fn history() -> Scratch {
    let shop = sessions("a", 3, |log| {
        let log = log.cwd("/work/shop").times(5, |log, index| log.bash(&format!("ls part{index}"), ok("a.rs")));
        wrong_flag(log).bash("ls after", ok("a.rs"))
    });
    let blog = sessions("b", 12, |log| log.cwd("/work/blog").days_later(40).bash("rm a", refused()));
    let hostile = Log::new(MARKUP).cwd(&format!("/work/\"'>{MARKUP}")).bash(HOSTILE, refused());
    let hostile = hostile.call(HOSTILE, json!({}), error(MARKUP)).bash("make all", killed());
    let scratch = Scratch::new();
    scratch.save([shop, blog].concat());
    scratch.write("logs/hostile.jsonl", hostile.text());
    let robot = "session_id,agent,cwd,timestamp,tool,command,exit_code\n\
                 r1,robot,/work/shop,2026-06-20T10:00:00Z,bash,ls,0\nr2,robot,/work/shop,,bash,ls,0\n";
    scratch.write("logs/robot.csv", robot);
    scratch
}

#[test]
fn the_page_does_each_of_its_jobs_in_a_browser() {
    let scratch = history();
    scratch.run(&["run", "logs", "--out", "out"]);
    let Some(browser) = Browser::start(&scratch.path("home")) else { return };
    let url = format!("file://{}", scratch.path("out/report.html").display());
    let report: Value = serde_json::from_str(&scratch.read("out/report.json").unwrap()).unwrap();
    browser.log("performance");
    browser.devtools(
        "Browser.grantPermissions",
        json!({ "permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"] }),
    );

    let jobs: [fn(&Browser); 7] =
        [filters, filters_by_period, sorts, searches, plots_rates, keeps_text_as_text, fits_a_phone_in_the_dark];
    for job in jobs {
        browser.open(&url);
        job(&browser);
    }
    browser.open(&url);
    leads_from_a_proposal_to_its_timeline_by_keyboard(&browser, &report);
    assert_eq!(browser.log("browser"), [""; 0]);
    let events = browser.log("performance").into_iter().map(|text| serde_json::from_str::<Value>(&text).unwrap());
    for event in events.filter(|event| event["message"]["method"] == "Network.requestWillBeSent") {
        let asked = event["message"]["params"]["request"]["url"].as_str().unwrap();
        assert!(asked.starts_with("data:") || asked.split('?').next() == Some(&url), "{asked}");
    }

    browser.open(&url);
    forbids_markup_from_text(&browser);
    reads_the_same_without_its_script(&browser, &url);
    for plot in files(&scratch.path("out/plots")) {
        browser.open(&format!("file://{}", plot.display()));
        assert_eq!(browser.evaluate("document.querySelectorAll('parsererror, img, script').length"), 0, "{plot:?}");
    }
}

fn all_hold(texts: &[String], part: &str) -> bool {
    !texts.is_empty() && texts.iter().all(|text| text.contains(part))
}

fn filters(browser: &Browser) {
    assert_eq!(browser.shown(TOTALS)[..4], ["18", "with 41 calls", "43.9%", "18 of 41"]);
    assert_eq!(browser.shown(".note"), [""; 0]);

    browser.choose("[name=project]", "shop");
    assert_eq!(browser.shown(TOTALS)[..4], ["5", "with 26 calls", "11.5%", "3 of 26"]);
    assert!(all_hold(&browser.shown(PROPOSALS), "gh pr diff"));
    assert!(all_hold(&browser.shown(FINDINGS), "shop"));
    assert!(browser.shown("#spend p")[0].contains("for 24 requests"));
    assert_eq!(browser.shown("#patterns .note"), ["Not narrowed by project."]);

    browser.choose("[name=agent]", "robot");
    browser.post("/refresh", json!({}));
    assert_eq!(browser.shown("#scope b"), ["shop · robot"]);
    assert_eq!(
        browser.shown(TOTALS),
        ["2", "with 2 calls", "0%", "0 of 2", "0", "in all categories", "unknown", "for 0 requests"]
    );
    assert_eq!(browser.shown("#change .tally > span"), ["1 matching proposal."]);
    assert_eq!(browser.shown("#findings .tally > span"), ["0 matching findings."]);

    browser.click("#scope button", "Clear");
    browser.choose("[name=category]", "timeout");
    assert!(matches!(&browser.shown(FINDINGS)[..], [only] if only.contains("make all")));
    assert_eq!(browser.shown("#totals .note"), ["Not narrowed by category."]);
}

fn filters_by_period(browser: &Browser) {
    browser.choose("[name=period]", "last 3");
    assert_eq!(browser.shown("#scope b"), ["2026-06-12 to 2026-07-11"]);
    assert!(browser.shown("#period-note")[0].contains("leaves out 1 session with no date"));
    assert_eq!(browser.shown(TOTALS)[..4], ["13", "with 13 calls", "92.3%", "12 of 13"]);
    assert!(!browser.shown(PROPOSALS).concat().contains("--stat") && browser.shown(PROPOSALS).concat().contains("rm"));
    assert_eq!(browser.shown("#harness .note"), ["Not narrowed by period."]);
}

fn sorts(browser: &Browser) {
    browser.click("[data-figure=projects] thead button", "Sessions");
    assert_eq!(browser.shown(PROJECTS)[..2], ["blog", "shop"]);
    browser.click("[data-figure=projects] thead button", "Sessions");
    assert_eq!(browser.shown(PROJECTS)[1..], ["shop", "blog"]);

    assert!(browser.shown(FINDINGS)[0].contains("shop"), "the costliest");
    browser.choose("#findings select", "newest");
    let newest = browser.shown(FINDINGS);
    assert!(newest.len() == 10 && all_hold(&newest, "2026-07-11"), "{newest:?}");
    browser.click("#findings .tally button", "Show more");
    assert!(browser.shown(FINDINGS).last().unwrap().contains("2026-06-01"));
    assert_eq!(browser.focused(), browser.shown(FINDINGS)[10]);
}

fn searches(browser: &Browser) {
    browser.press("/\"UNKNOWN flag\" --stat");
    assert!(all_hold(&browser.shown(PROPOSALS), "--stat"));
    assert_eq!(browser.shown("#sessions tbody tr").len(), 3);
    assert!(all_hold(&browser.shown(FINDINGS), "shop"));
    assert_eq!(browser.shown("#spend .note"), ["Not narrowed by search."]);
}

fn plots_rates(browser: &Browser) {
    assert_eq!(browser.shown(".series .value")[..2], ["12 calls", "12 of 12 calls (100.0%)"]);
    browser.choose("[type=range]", HOME);
    assert_eq!(browser.shown(".series .value")[..2], ["27 calls", "6 of 27 calls (22.2%)"]);
    let heights = browser.evaluate(
        "[...document.querySelectorAll('.series:nth-child(2) .thin')].map(it => it.height.baseVal.value.toFixed(2))",
    );
    assert_eq!(heights, json!(["0.22", "1.00"]));
    browser.click(".pointed button", "Narrow to this day");
    assert_eq!(browser.shown("#scope b"), ["2026-06-01"]);
    assert_eq!(browser.shown(TOTALS)[..2], ["4", "with 27 calls"]);
}

fn leads_from_a_proposal_to_its_timeline_by_keyboard(browser: &Browser, report: &Value) {
    let lesson = report["proposals"].as_array().unwrap().iter().find(|it| it["kind"] == "teach").unwrap();
    browser.tab_to("Proposals");
    browser.press(ENTER);
    browser.tab_to("--stat");
    if browser.evaluate("document.activeElement.parentElement.open") == false {
        browser.press(ENTER);
    }
    browser.tab_to("Copy");
    browser.press(ENTER);
    let command = format!("failstream accept {} --patch", lesson["id"].as_str().unwrap());
    assert_eq!(browser.evaluate("navigator.clipboard.readText()"), command);

    browser.tab_to("Timeline");
    browser.press(ENTER);
    assert_eq!(browser.shown("dialog h2"), ["shop · claude-code · 2026-06-01 11:00"]);
    let moments = browser.shown(".moments > li");
    let expected = ["4 other calls", "ls part4", "unknown flag: --stat", "--name-only", "ls after"];
    assert!(moments.len() == 5 && moments.iter().zip(expected).all(|(it, text)| it.contains(text)), "{moments:?}");
    assert_eq!(browser.focused(), moments[2]);
    assert_eq!(browser.shown("dialog .command"), ["failstream show a-2"]);
    browser.press(ESCAPE);
    assert!(browser.shown("dialog").is_empty() && browser.focused() == "Timeline");

    browser.press(ENTER);
    browser.tab_to("gh pr diff");
    browser.press(ENTER);
    assert!(browser.shown("dialog").is_empty() && browser.shown("#findings [open] li")[0].contains("--stat"));
}

fn keeps_text_as_text(browser: &Browser) {
    browser.click(PROJECTS, "planted");
    assert!(browser.shown("#scope b")[0].contains(MARKUP));
    assert!(browser.shown(FINDINGS).concat().contains("</script></text>"));
    assert!(browser.shown("svg text").concat().contains("<img id=planted"));
    browser.click("#sessions tbody button", "2026");
    let timeline = browser.shown("dialog").concat();
    assert!(timeline.contains("<script>document.title=1</script>") && timeline.contains(MARKUP), "{timeline}");
    assert_eq!(browser.shown("dialog .command"), [""; 0], "the id is not fit for a shell");
    let traces = "[document.title, document.images.length, document.scripts.length]";
    assert_eq!(browser.evaluate(traces), json!(["failstream report", 0, 2]));
}

fn forbids_markup_from_text(browser: &Browser) {
    let attempt = "(() => { try { document.body.innerHTML = '<b>' } catch (error) { return error.name } })()";
    assert_eq!(browser.evaluate(attempt), "TypeError");
}

fn fits_a_phone_in_the_dark(browser: &Browser) {
    let colours = "[getComputedStyle(document.body).backgroundColor, getComputedStyle(document.body).color]";
    assert_eq!(browser.evaluate(colours), json!(["rgb(255, 255, 255)", "rgb(31, 35, 40)"]));
    let phone = json!({ "width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": true });
    browser.devtools("Emulation.setDeviceMetricsOverride", phone);
    browser.devtools(
        "Emulation.setEmulatedMedia",
        json!({ "features": [{ "name": "prefers-color-scheme", "value": "dark" }] }),
    );
    assert_eq!(browser.evaluate(colours), json!(["rgb(13, 17, 23)", "rgb(230, 237, 243)"]));
    assert_eq!(browser.evaluate("document.documentElement.scrollWidth"), 360);

    browser.click(PROJECTS, "blog");
    assert_eq!(browser.evaluate("scrollY > 740 && document.querySelector('#scope').getBoundingClientRect().top"), 0);
    browser.click("#sessions tbody button", "2026");
    assert_eq!(browser.evaluate("document.querySelector('dialog').scrollWidth"), 360);
    browser.click("dialog button", "Close");
    assert!(browser.shown("dialog").is_empty());
    browser.devtools("Emulation.clearDeviceMetricsOverride", json!({}));
}

/// The script adds up `report_days`, and must come to the figures of `report_categories`.
fn reads_the_same_without_its_script(browser: &Browser, url: &str) {
    let categories = || browser.shown("[data-figure=categories] tbody tr");
    let added_up = categories();
    browser.devtools("Emulation.setScriptExecutionDisabled", json!({ "value": true }));
    browser.open(url);
    assert_eq!(browser.shown("button, select, input"), [""; 0]);
    assert_eq!(categories(), added_up);
    assert!(browser.shown("#change .command")[0].starts_with("failstream accept p-"));
    assert!(browser.shown("#failures svg text").concat().contains("45% of calls"));
    browser.click("#findings .rest > summary", "more findings");
    assert!(browser.shown("#findings .finding").len() > 12);
    browser.devtools("Emulation.setScriptExecutionDisabled", json!({ "value": false }));
}
