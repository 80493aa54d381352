//! Headless Chromium, driven through ChromeDriver.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::{env, fs, thread};

use serde_json::{Value, json};

use crate::patience::FOR_ONE_STEP;

pub const TAB: &str = "\u{e004}";
pub const ENTER: &str = "\u{e007}";
pub const ESCAPE: &str = "\u{e00c}";
pub const HOME: &str = "\u{e011}";

pub struct Browser {
    driver: Child,
    session: String,
}

impl Browser {
    /// None where there is no ChromeDriver.
    pub fn start(home: &Path) -> Option<Self> {
        let mut command = Command::new(crate::programs::find("chromedriver")?);
        command.arg("--port=0").env_clear().env("HOME", home).env("PATH", env::var_os("PATH").unwrap_or_default());
        let mut driver = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines().map_while(Result::ok);
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            let port = lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', "")));
            let _ = sender.send(port);
            lines.count()
        });
        let mut browser = Self { driver, session: String::new() };
        let port = receiver.recv_timeout(FOR_ONE_STEP).unwrap().expect("ChromeDriver names its port");
        browser.session = format!("http://127.0.0.1:{port}/session");
        let mut args = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--disable-component-update",
            "--host-resolver-rules=MAP * ~NOTFOUND",
        ];
        // Chromium has no sandbox for root.
        args.extend((fs::metadata(home).unwrap().uid() == 0).then_some("--no-sandbox"));
        let logs = json!({ "browser": "ALL", "performance": "ALL" });
        let wanted = json!({ "alwaysMatch": { "goog:chromeOptions": { "args": args }, "goog:loggingPrefs": logs } });
        let id = browser.post("", json!({ "capabilities": wanted }))["sessionId"].as_str().unwrap().to_owned();
        browser.session += &format!("/{id}");
        Some(browser)
    }

    pub fn post(&self, path: &str, body: Value) -> Value {
        let request = minreq::post(format!("{}{path}", self.session)).with_body(body.to_string());
        let response = request.with_timeout(120).send().unwrap();
        assert_eq!(response.status_code, 200, "{path}: {}", response.as_str().unwrap());
        serde_json::from_slice::<Value>(response.as_bytes()).unwrap()["value"].take()
    }

    pub fn open(&self, url: &str) {
        self.post("/url", json!({ "url": url }));
    }

    /// A command of the DevTools protocol.
    pub fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.post("/goog/cdp/execute", json!({ "cmd": command, "params": parameters }))
    }

    /// Clicks the first visible element that matches and holds the text.
    pub fn click(&self, selector: &str, text: &str) {
        let element =
            self.evaluate(&format!("{}.find(it => it.textContent.includes({}))", visible(selector), json!(text)));
        assert!(element.is_object(), "no {selector} shows {text:?}");
        // ChromeDriver would scroll it only to the edge, under the filters.
        self.post(
            "/execute/sync",
            json!({ "script": "arguments[0].scrollIntoView({ block: 'center' })", "args": [element] }),
        );
        self.post(&format!("/element/{}/click", id(&element)), json!({}));
    }

    /// Chooses an option as a person does, by typing its start.
    pub fn choose(&self, selector: &str, option: &str) {
        let element = self.post("/element", json!({ "using": "css selector", "value": selector }));
        self.post(&format!("/element/{}/value", id(&element)), json!({ "text": option }));
    }

    pub fn press(&self, keys: &str) {
        let strokes =
            keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({ "type": kind, "value": key })));
        self.post(
            "/actions",
            json!({ "actions": [{ "type": "key", "id": "keys", "actions": strokes.collect::<Vec<_>>() }] }),
        );
    }

    pub fn focused(&self) -> String {
        self.evaluate("document.activeElement.textContent").as_str().unwrap().to_owned()
    }

    /// Presses Tab until an element with this text has the focus.
    pub fn tab_to(&self, text: &str) {
        let is_reached = (0..30).any(|_| {
            self.press(TAB);
            self.focused().contains(text)
        });
        assert!(is_reached, "Tab does not reach {text:?}");
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    /// The text of each visible element that matches.
    pub fn shown(&self, selector: &str) -> Vec<String> {
        serde_json::from_value(self.evaluate(&format!("{}.map(it => it.textContent)", visible(selector)))).unwrap()
    }

    /// The messages since the last call.
    pub fn log(&self, kind: &str) -> Vec<String> {
        crate::scratch::column(&self.post("/se/log", json!({ "type": kind })), "message")
    }
}

fn visible(selector: &str) -> String {
    format!("[...document.querySelectorAll({})].filter(it => it.checkVisibility())", json!(selector))
}

fn id(element: &Value) -> &str {
    element.as_object().unwrap().values().next().unwrap().as_str().unwrap()
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = minreq::delete(&self.session).with_timeout(30).send();
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
