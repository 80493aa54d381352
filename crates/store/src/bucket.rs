//! A store's files in an S3 bucket, reached with the usual AWS variables.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, iter};

use futures::{StreamExt, TryStreamExt, stream};
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::client::{HttpConnector, HttpRequest, HttpRequestBody, ReqwestConnector};
use object_store::path::Path as Key;
use object_store::signer::Signer;
use object_store::{ClientConfigKey, ClientOptions, ObjectStore, ObjectStoreExt, RetryConfig};
use tempfile::NamedTempFile;
use tokio::runtime::{self, Runtime};

use crate::medium::Medium;
use crate::{At, Error, Result};

/// Rides out a few seconds of throttling. The library's ten would take minutes to report a server that is gone.
const RETRIES: usize = 5;
const SIGNATURE_LIFE: Duration = Duration::from_secs(900);
const REQUESTS_AT_ONCE: usize = 32;
const PART_BYTES: usize = 16 << 20;
const PARTS_AT_ONCE: usize = 2;

/// `s3://bucket/prefix`
#[derive(Debug, Clone)]
pub struct BucketUrl {
    pub(crate) bucket: String,
    pub(crate) prefix: Key,
}

impl BucketUrl {
    /// None for a path.
    pub fn parse(place: &Path) -> Result<Option<Self>> {
        let Some((scheme, rest)) = place.to_str().and_then(|text| text.trim().split_once("://")) else {
            return Ok(None);
        };
        let refuse = |reason| Error::Place { path: place.to_owned(), reason };
        if !scheme.eq_ignore_ascii_case("s3") {
            return Err(refuse("a store is a folder, or s3://bucket/prefix"));
        }
        let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
        match Key::parse(prefix) {
            Ok(prefix) if bucket.starts_with(char::is_alphanumeric) && rest.chars().all(is_plain) => {
                Ok(Some(Self { bucket: bucket.to_owned(), prefix }))
            }
            _ => Err(refuse("write it as s3://bucket/prefix, with letters, digits, `-`, `_` and `.` in each name")),
        }
    }

    pub(crate) fn place(&self) -> PathBuf {
        format!("s3://{}/{}", self.bucket, self.prefix).into()
    }
}

#[derive(Debug)]
pub(crate) struct Bucket {
    url: BucketUrl,
    objects: AmazonS3,
    lacks_bulk_delete: AtomicBool,
    runtime: Runtime,
}

impl Bucket {
    pub fn connect(url: &BucketUrl) -> Result<Self> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build().at(&url.place())?;
        Ok(Self { url: url.clone(), objects: client(url)?, lacks_bulk_delete: AtomicBool::new(false), runtime })
    }

    fn key(&self, key: &str) -> Key {
        self.url.prefix.parts().chain(Key::from(key).parts()).collect()
    }

    fn run<T>(&self, key: &str, work: impl Future<Output = io::Result<T>>) -> Result<T> {
        self.runtime.block_on(work).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Error::Io { path: self.locate(key), source: error },
            _ => Error::Bucket { path: self.url.place(), reason: reason(&error) },
        })
    }

    /// The library sends even one key as a bulk delete, which Google Cloud Storage and Alibaba OSS lack.
    async fn delete(&self, key: &Key) -> io::Result<()> {
        if self.lacks_bulk_delete.load(Ordering::Relaxed) {
            return self.delete_plainly(key).await;
        }
        let Err(error) = self.objects.delete(key).await else { return Ok(()) };
        // Signing would look for keys that the user has said not to use.
        if is_on(&AmazonS3Builder::from_env(), AmazonS3ConfigKey::SkipSignature) {
            return Err(error.into());
        }
        self.delete_plainly(key).await?;
        self.lacks_bulk_delete.store(true, Ordering::Relaxed);
        Ok(())
    }

    async fn delete_plainly(&self, key: &Key) -> io::Result<()> {
        let mut request = HttpRequest::new(HttpRequestBody::empty());
        *request.method_mut() = "DELETE".parse().map_err(io::Error::other)?;
        let url = self.objects.signed_url(request.method().clone(), key, SIGNATURE_LIFE).await?;
        *request.uri_mut() = url.as_str().parse().map_err(io::Error::other)?;
        let client = ReqwestConnector::default().connect(&client_options())?;
        match client.execute(request).await.map_err(io::Error::other)?.status() {
            // Some servers answer so for a key that is gone already.
            status if status.is_success() || status.as_u16() == 404 => Ok(()),
            status => Err(io::Error::other(format!("deleting {key} was answered with {status}"))),
        }
    }
}

/// The proxy, certificates and time limits that the library's own client takes from the AWS variables.
fn client_options() -> ClientOptions {
    let option = |(name, value): (std::ffi::OsString, std::ffi::OsString)| match name
        .to_str()
        .filter(|name| name.starts_with("AWS_"))?
        .to_lowercase()
        .parse()
        .ok()?
    {
        AmazonS3ConfigKey::Client(key) => Some((key, value.into_string().ok()?)),
        _ => None,
    };
    env::vars_os()
        .filter_map(option)
        .fold(ClientOptions::new(), |options, (key, value)| options.with_config(key, value))
}

/// In the spellings that the library takes.
fn is_on(builder: &AmazonS3Builder, key: AmazonS3ConfigKey) -> bool {
    let value = builder.get_config_value(&key).unwrap_or_default().to_lowercase();
    ["1", "true", "on", "yes", "y"].contains(&value.as_str())
}

fn client(url: &BucketUrl) -> Result<AmazonS3> {
    let builder = AmazonS3Builder::from_env().with_bucket_name(&url.bucket);
    let setting = |key| builder.get_config_value(&key).unwrap_or_default().to_lowercase();
    let endpoints = [AmazonS3ConfigKey::S3Endpoint, AmazonS3ConfigKey::Endpoint].map(setting);
    let endpoint = endpoints.into_iter().find(|endpoint| !endpoint.is_empty());
    let allows_http = is_on(&builder, AmazonS3ConfigKey::Client(ClientConfigKey::AllowHttp));
    let refuse = |reason| Err(Error::Place { path: url.place(), reason });
    match endpoint.map(|endpoint| url::Url::parse(&endpoint)) {
        None => {}
        Some(Ok(endpoint)) if endpoint.scheme() == "https" => {}
        Some(Ok(endpoint)) if endpoint.scheme() == "http" && allows_http => {}
        Some(Ok(endpoint)) if endpoint.scheme() == "http" => {
            return refuse("its endpoint is not encrypted; to use it all the same, set AWS_ALLOW_HTTP=true");
        }
        Some(_) => return refuse("AWS_ENDPOINT_URL must start with https:// or http://"),
    }
    let retry = RetryConfig { max_retries: RETRIES, retry_timeout: Duration::from_secs(60), ..RetryConfig::default() };
    builder.with_retry(retry).build().at(&url.place())
}

/// The library's message repeats its causes, all but the last, which says the most.
fn reason(error: &(dyn std::error::Error + 'static)) -> String {
    let text = error.to_string();
    let root = iter::successors(error.source(), |error| error.source()).last().map(ToString::to_string);
    root.filter(|root| !text.contains(root)).map_or_else(|| text.clone(), |root| format!("{text}: {root}"))
}

impl Medium for Bucket {
    fn locate(&self, key: &str) -> PathBuf {
        format!("s3://{}/{}", self.url.bucket, self.key(key)).into()
    }

    fn client(&self) -> Result<Option<Arc<dyn ObjectStore>>> {
        Ok(Some(Arc::new(client(&self.url)?)))
    }

    fn list(&self, folder: &str) -> Result<Vec<(String, u64)>> {
        let listed =
            self.run(folder, async { Ok(self.objects.list_with_delimiter(Some(&self.key(folder))).await?) })?;
        // A console makes a folder as an empty object of the folder's name.
        let files = listed.objects.into_iter().filter(|object| object.location != self.key(folder));
        let files = files.map(|object| (object.location, object.size));
        let all = files.chain(listed.common_prefixes.into_iter().map(|folder| (folder, 0)));
        let mut named: Vec<_> = all.filter_map(|(key, size)| Some((key.filename()?.to_owned(), size))).collect();
        named.sort();
        Ok(named)
    }

    fn read_all(&self, keys: &[String]) -> Result<Vec<Vec<u8>>> {
        let read = async |key: &String| Ok(self.objects.get(&self.key(key)).await?.bytes().await?.into());
        self.run("", stream::iter(keys).map(read).buffered(REQUESTS_AT_ONCE).try_collect())
    }

    fn open(&self, key: &str) -> Result<File> {
        let mut copy = tempfile::tempfile().at(&env::temp_dir())?;
        self.run(key, async {
            let mut pieces = self.objects.get(&self.key(key)).await?.into_stream();
            while let Some(piece) = pieces.try_next().await? {
                copy.write_all(&piece)?;
            }
            copy.rewind()
        })?;
        Ok(copy)
    }

    fn draft(&self, _: &str) -> Result<NamedTempFile> {
        NamedTempFile::with_prefix("failstream-").at(&env::temp_dir())
    }

    fn publish(&self, key: &str, draft: NamedTempFile) -> Result<()> {
        self.run(key, async {
            let file = draft.reopen()?;
            let next_part = || {
                let mut part = Vec::new();
                (&file).take(PART_BYTES as u64).read_to_end(&mut part).map(|_| part)
            };
            let first = next_part()?;
            if first.len() < PART_BYTES {
                return Ok(self.objects.put(&self.key(key), first.into()).await.map(drop)?);
            }
            let mut upload = self.objects.put_multipart(&self.key(key)).await?;
            let rest = iter::repeat_with(next_part).take_while(|part| !part.as_ref().is_ok_and(Vec::is_empty));
            let sending = stream::iter(iter::once(Ok(first)).chain(rest)).map_ok(|part| {
                let sent = upload.put_part(part.into());
                async { Ok(sent.await?) }
            });
            let mut outcome: io::Result<()> = sending.try_buffer_unordered(PARTS_AT_ONCE).try_collect().await;
            if outcome.is_ok() {
                outcome = upload.complete().await.map(drop).map_err(Into::into);
            }
            if outcome.is_err() {
                // The parts would stay in the bucket, unseen and paid for.
                let _ = upload.abort().await;
            }
            outcome
        })
    }

    fn remove(&self, key: &str) -> Result<()> {
        self.run(key, self.delete(&self.key(key)))
    }

    fn remove_folder(&self, folder: &str) -> Result<()> {
        let objects = self.objects.list(Some(&self.key(folder))).map_err(io::Error::from);
        let delete = async |object: object_store::ObjectMeta| self.delete(&object.location).await;
        self.run(folder, objects.try_for_each_concurrent(REQUESTS_AT_ONCE, delete))
    }
}
