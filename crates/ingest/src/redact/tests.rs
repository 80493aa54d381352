use serde_json::json;

use super::*;

fn redact(text: &str) -> String {
    Redactor::default().redact(text).into_owned()
}

/// Checks that in each form, `§` is replaced and nothing else is.
#[track_caller]
fn assert_redacted(forms: &[&str], secrets: &[&str]) {
    let cases = forms.iter().flat_map(|form| secrets.iter().map(move |secret| (form, form.replace('§', secret))));
    let wrong: Vec<_> = cases
        .map(|(form, text)| (form.replace('§', REDACTED), redact(&text)))
        .filter(|(expected, got)| got != expected || redact(got) != *got)
        .map(|(_, got)| got)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn any_value_is_redacted_where_its_label_is_plain() {
    let forms = [
        "DB_PASSWORD=§ make",
        "API_KEY_PROD=§ ./deploy",
        "GITHUB_TOKEN_2=§ ./deploy",
        "PGPASSWORD='§' psql",
        "PASS=§ ./deploy",
        "export SECRET_KEY_BASE=\"§\"",
        "$env:API_KEY = \"§\"",
        "setx API_KEY §",
        "ENV NPM_TOKEN §",
        "echo \"${API_TOKEN:-§}\"",
        "java -Dspring.datasource.password=§ -jar a.jar",
        "aws configure set aws_secret_access_key §",
        "npm config set //registry.example/:_authToken §",
        "deploy --api-key § --force",
        "deploy --db-password=§",
        "deploy --token \\\n  § --force",
        "keytool -storepass § -list",
        "Connect-Thing -Password \"§\"",
        "run([\"deploy\", \"--password\", \"§\"])",
        "curl \\\n  -u me:§ \\\n  localhost",
        "curl -sSu 'me:§' localhost",
        "mysql -u root \\\r\n  -p§ db",
        "sshpass -p § ssh -p 22 host",
        "docker login -u me -p § registry.example",
        "redis-cli -h db -a § ping",
        "sqlcmd -S db -U sa -P §",
        "unzip -P § a.zip",
        "htpasswd -bc users me §",
        "openssl rsa -in a.pem -passin pass:§",
        "gh secret set DEPLOY --body §",
        "echo § | docker login -u me --password-stdin",
        "printf '%s' \"§\" | sudo -S true",
        "gh auth login --with-token <<< §",
        "ConvertTo-SecureString \"§\" -AsPlainText",
        "os.environ[\"API_KEY\"] = \"§\"",
        "os.Setenv(\"API_KEY\", \"§\")",
        "const apiKey: string = \"§\";",
        "const TOKEN: &'static str = \"§\";",
        "var password string = `§`",
        "char password[] = \"§\";",
        "secret = b'§'",
        "password = \"\"\"§\"\"\"",
        "const accessToken =\n  '§';",
        "'password' => '§',",
        "auth: { user: 'me', pass: '§' }",
        "requests.get(url, auth=(\"me\", \"§\"))",
        "{\\\"client_secret\\\": \\\"§\\\"}",
        "CREATE USER a WITH PASSWORD '§'",
        "CREATE USER a IDENTIFIED BY '§';",
        "Server=h;Uid=a;Pwd=§;",
        "machine h login me password §",
        "- name: DB_PASSWORD\n  value: §",
        "    7→- name: DB_PASSWORD\n    8→  value: \"§\"",
        "{\"name\": \"API_TOKEN\", \"value\": \"§\"}",
        "<password>§</password>",
        "<wsse:Password Type=\"text\">§</wsse:Password>",
        "<apiKey>\n  <![CDATA[§]]>\n</apiKey>",
        "<add key=\"ApiKey\" value=\"§\" />",
        "<key>Password</key>\n<string>§</string>",
        "**Password:** §",
        "X-Api-Key: §",
        "Your API key: §",
        "ENV['API_KEY'] ||= '§'",
        "def call(api_key: str=\"§\"):",
        "<input name=\"password\" type=\"hidden\" value=\"§\">",
        "variable \"db_password\" {\n  default = \"§\"",
        "\\u001b[1mTOKEN\\u001b[0m=§",
        "headers[\"Authorization\"] = \"Bearer §\"",
        "postgres://me:§@db/shop",
        "\x1b[01;31m\x1b[KDB_PASSWORD\x1b[m\x1b[K=§",
        "\x1b[34m\"token\"\x1b[0m: \x1b[32m\"§\"\x1b[0m",
    ];
    assert_redacted(&forms, &["swordfish", "Madeup7-0123456789-x", "pässwörd"]);
}

#[test]
fn a_value_that_looks_secret_is_redacted_where_its_label_is_less_plain() {
    let forms = [
        "client-key-data: §",
        "{\"auth\": \"§\"}",
        "STRIPE_KEY=§",
        "TOKEN_FOR_DEPLOYS=§",
        "GITHUB_PAT=§",
        "key = \"§\"",
        "password: |\n  §\nuser: me",
        "The password is § for now",
        "requirepass §",
        "| password | § |",
        "client.setPassword(\"§\")",
        "let token = Some(\"§\");",
        "process.env.API_KEY || '§'",
        "os.getenv(\"api_key\", \"§\")",
        "if password == \"§\":",
    ];
    assert_redacted(&forms, &["Madeup7-0123456789-xyz", "bWFkZXVwOm5vdHJlYWw3Nzc=", &"Ab1".repeat(9000)]);
}

#[test]
fn an_encoding_or_a_list_hides_no_secret() {
    let forms = [
        "next=login%3Fuser%3Dme%26password%3D§%26lang%3Den",
        "a=b%253Fapi_key%253d§",
        "body=%7B%22password%22%3A%22§%22%7D",
        "db=postgres%3A%2F%2Fme%3A§%40db%2Fshop",
        "{&quot;password&quot;:&quot;§&quot;,&quot;user&quot;:&quot;me&quot;}",
        "{&amp;quot;password&amp;quot;: &amp;quot;§&amp;quot;}",
        "password=&#39;§&#039; api_key=&#x22;§&#x22;",
        "&lt;password&gt;§&lt;/password&gt;",
        r"{\u0022password\u0022:\u0022§\u0022}",
        r#"{"password":["§"],"user":["me"]}"#,
        r#"{\"password\": [\n  \"§\",\n  \"§\"\n]}"#,
        "{'api_key': [\n  '§',\n  '§'\n]}",
        r#"{"Authorization":["Basic §"]}"#,
        "SET PASSWORD FOR 'me'@'localhost' = '§';",
        "mysql -e \"set password for me@db = PASSWORD('§')\"",
    ];
    assert_redacted(&forms, &["hunter2", "plainword"]);
    assert_redacted(&["password=§&a=b", "password%3D§%26a%3Db"], &["one%2526two%21"]);
}

#[test]
fn tokens_are_known_by_their_shape() {
    let tail = |length: usize| "a1b2c3d4".repeat(20)[..length].to_owned();
    let tokens = [("ghp_", 36), ("ghp_", 21), ("dapi", 32), ("pul-", 40), ("sntryu_", 64), ("glrt-", 20), ("r8_", 37)];
    let tokens = tokens.map(|(prefix, length)| format!("{prefix}{}", tail(length)));
    let forms = ["§", "use §, then", "a\\n§\\n", "x%3D§&y", "(§) and §", "é\x1b[1m§\x1b[0mé"];
    assert_redacted(&forms, &tokens.each_ref().map(String::as_str));
    assert_eq!(redact(&format!("gh\x1b[31mp_a\x1b[0m{} end", tail(35))), "[redacted] end");
}

#[test]
fn harmless_text_stays() {
    let texts = [
        "max_tokens=5 input_tokens: 1200 token_count=77 TOKEN_LIMIT=4096",
        "--- PASS: TestLogin2 (0.00s)",
        "PASS=0; PASS=$((PASS + 1)); PWD=/home/me/v2 OLDPWD=/tmp",
        "PASSWORD_FILE=/run/secrets/db1 token_url: https://a.example/v2/token",
        "TOKEN=$GITHUB_TOKEN password: \"${DB_PASSWORD}\" token: ${{ secrets.TOKEN }}",
        "password: string; token = await next(); secret = os.getenv(\"AUTH0_SECRET\")",
        "API_KEY=\nREGION=eu-west-1",
        "password:\n  min-length8: true",
        "cache_key = \"build-2026-03-01\"; key: \"user-12\"",
        "fields = [\"token\", \"password\", \"name\"]",
        "the token is invalid, so reset the password and pass sha256 to auth v2",
        "usage: login <token> [--password-stdin] --token-file a1.txt",
        "docker login --password-stdin -u me; mysql -p -h db; mkdir -p a; git push -u origin a:b",
        "tokenizer=gpt2-large author: someone99 bypass=always1 keyboard=layout99",
        "q=reset%20password%20page&max_tokens%3D5 100%é &é; &quot;token&quot; is a word",
        "password: []; key = [\"name\", \"date\"]; secret: [u8; 32]",
        "src/auth/token.go:12:3: undefined; auth::token::Kind",
    ];
    let changed: Vec<_> = texts.iter().filter(|text| redact(text) != **text).map(|text| redact(text)).collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn structured_input_is_redacted_by_its_names() {
    let input = |secret: &str| {
        json!({
            "apiKeyProd": secret, "max_tokens": 5, "args": ["--token", secret, "--password-stdin", "a1b2c3d4"],
            "env": [{ "name": "DB_PASSWORD", "value": secret }, { "name": "HOST", "value": "db1.example" }],
            "headers": { "Authorization": secret }, "form": { "password": [secret, secret], "user": ["me"] },
        })
    };
    let mut redacted = input("madeup-77");
    Redactor::default().redact_json(&mut redacted);
    assert_eq!(redacted, input(REDACTED));
}

#[test]
fn no_mixture_of_labels_and_signs_splits_a_character() {
    let pieces: Vec<_> =
        "token|PASS|_KEY|--password|curl -u |mysql -p|ghp_|value| |=|:|\"|'|\\|\n|(|<|>|</|é|→|%3D|%2|&quot;|&#|[|,|a1|\x1b[m|\x1b"
            .split('|')
            .collect();
    let mut random = fastrand::Rng::with_seed(11);
    for _ in 0..20_000 {
        let text: String = (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let redacted = redact(&text);
        assert!(redacted == text || redacted.contains(REDACTED), "{text:?}");
    }
}
