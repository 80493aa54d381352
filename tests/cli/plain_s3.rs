//! A stand-in for an S3 server, on loopback. It has no bulk delete, refuses every part of an upload, and checks no key.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::patience::FOR_ONE_STEP;

pub struct PlainS3 {
    pub port: u16,
    bucket: Arc<Mutex<Bucket>>,
}

#[derive(Default)]
struct Bucket {
    objects: BTreeMap<String, Vec<u8>>,
    uploads_begun: usize,
    uploads_aborted: usize,
}

impl PlainS3 {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), bucket: Arc::default() };
        let bucket = server.bucket.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let bucket = bucket.clone();
                thread::spawn(move || serve(&client, &bucket));
            }
        });
        server
    }

    pub fn put(&self, key: &str) {
        self.bucket.lock().unwrap().objects.insert(key.to_owned(), Vec::new());
    }

    pub fn keys(&self) -> Vec<String> {
        self.bucket.lock().unwrap().objects.keys().cloned().collect()
    }

    pub fn uploads_begun_and_aborted(&self) -> (usize, usize) {
        let bucket = self.bucket.lock().unwrap();
        (bucket.uploads_begun, bucket.uploads_aborted)
    }
}

fn serve(mut client: &TcpStream, bucket: &Mutex<Bucket>) -> io::Result<()> {
    client.set_read_timeout(Some(FOR_ONE_STEP))?;
    let mut reader = BufReader::new(client);
    let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    let mut body = vec![0; header("content-length").map_or(0, |it| it.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let Some((method, rest)) = head.first().and_then(|line| line.split_once(" /fleet")) else { return Ok(()) };
    let target = rest.trim_end_matches(" HTTP/1.1").trim_start_matches('/');
    let (key, query) = target.split_once('?').unwrap_or((target, ""));
    let (mut status, mut answer) = bucket.lock().unwrap().answer(method, key, &query.replace("%2F", "/"), body);
    let mut headers = "connection: close\r\netag: \"1\"\r\nlast-modified: Thu, 01 Jan 2026 00:00:00 GMT\r\n".to_owned();
    if let Some((from, to)) = header("range").and_then(|it| it.strip_prefix("bytes=")?.split_once('-')) {
        headers += &format!("content-range: bytes {from}-{to}/{}\r\n", answer.len());
        (status, answer) = (206, answer[from.parse::<usize>().unwrap()..=to.parse().unwrap()].to_vec());
    }
    write!(client, "HTTP/1.1 {status} \r\n{headers}content-length: {}\r\n\r\n", answer.len())?;
    client.write_all(if method == "HEAD" { &[] } else { &answer })
}

impl Bucket {
    fn answer(&mut self, method: &str, key: &str, query: &str, body: Vec<u8>) -> (u16, Vec<u8>) {
        let parameter = |name: &str| query.split('&').find_map(|pair| pair.strip_prefix(name));
        match (method, parameter("uploadId=").is_some()) {
            ("POST", _) if parameter("delete").is_some() => (400, "<Error><Code>NotImplemented</Code></Error>".into()),
            ("POST", false) => {
                self.uploads_begun += 1;
                (200, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>".into())
            }
            ("DELETE", true) => {
                self.uploads_aborted += 1;
                (204, Vec::new())
            }
            (_, true) => (403, Vec::new()),
            ("PUT", _) => {
                self.objects.insert(key.to_owned(), body);
                (200, Vec::new())
            }
            ("DELETE", _) => {
                self.objects.remove(key);
                (204, Vec::new())
            }
            _ if key.is_empty() => (200, self.list(parameter("prefix=").unwrap_or_default()).into()),
            _ => self.objects.get(key).map_or((404, Vec::new()), |content| (200, content.clone())),
        }
    }

    fn list(&self, prefix: &str) -> String {
        let entry = |(key, content): (&String, &Vec<u8>)| {
            Some(match key.strip_prefix(prefix)?.split_once('/') {
                Some((folder, _)) => format!("<CommonPrefixes><Prefix>{prefix}{folder}/</Prefix></CommonPrefixes>"),
                None => format!(
                    "<Contents><Key>{key}</Key><Size>{}</Size><LastModified>2026-01-01T00:00:00Z</LastModified></Contents>",
                    content.len()
                ),
            })
        };
        let entries: BTreeSet<_> = self.objects.iter().filter_map(entry).collect();
        format!("<ListBucketResult>{}</ListBucketResult>", entries.into_iter().collect::<String>())
    }
}
