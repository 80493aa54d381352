//! Headless Chromium, driven through ChromeDriver.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::{env, fs, thread};

use serde_json::{Value, json};

use crate::patience::FOR_ONE_STEP;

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

    pub fn click(&self, selector: &str) {
        let element = self.post("/element", json!({ "using": "css selector", "value": selector }));
        let id = element.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("/element/{id}/click"), json!({}));
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    /// The text of each visible element that matches.
    pub fn shown(&self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        serde_json::from_value(
            self.evaluate(&format!("{all}.filter(it => it.checkVisibility()).map(it => it.textContent)")),
        )
        .unwrap()
    }

    /// The messages since the last call.
    pub fn log(&self, kind: &str) -> Vec<String> {
        crate::scratch::column(&self.post("/se/log", json!({ "type": kind })), "message")
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = minreq::delete(&self.session).with_timeout(30).send();
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
