//! Settings against secrets. The examples are model-labelled.

use hush_mask::{is_never_masked, is_setting};

use crate::*;

/// The lines of `examples` that are sorted otherwise than `expected`.
fn missorted(examples: &str, expected: bool) -> Vec<&str> {
    let is_wrong = |line: &&str| {
        let (name, value) = line.split_once('=').unwrap();
        is_setting(name, value.as_bytes()) != expected
    };
    examples.lines().map(str::trim).filter(is_wrong).collect()
}

#[test]
fn settings_are_known_by_their_looks() {
    let examples = r#"SESSION_PATH=/
        LOG_LEVEL=info
        PARTITION_KEY=id
        SORT_KEY=name
        PYTHON=python3
        ACTION_NAME=actions/checkout@v4.1.1
        TOOL_NAME=github.com/acme/tool@v1.2.3
        DOCKER_ARGS=-u 1000 -p8080:8080
        ARCH=x86_64
        TYPES=node_modules/@types/node
        APP_NAME=shop
        DB_USER=postgres
        LOCALE=en
        DEBUG=1
        PING=True
        PUBLIC_URL=http://localhost:3000
        DATABASE_URL=postgres://app@db/shop
        DATABASE_URL=file:./dev.db
        SPRING_DATASOURCE_URL=jdbc:postgresql://db:5432/shop
        ORIGINS=http://localhost:3000,https://*.example.com
        BIND=[::1]:8080
        REDIS=10.20.30.40:6379
        MAIL_FROM=Shop <hello@example.com>
        TZ=America/Argentina/Buenos_Aires
        AWS_REGION=ap-southeast-2
        ROLE=arn:aws:iam::123456789012:role/deploy
        IMAGE=ghcr.io/acme/shop:latest
        MODEL=gpt-4o-mini-2024-07-18
        DB_CONNECTION=pgsql
        DB_COLLATION=utf8mb4_unicode_ci
        CACHE_FOR=1h30m
        UPLOAD=10485760
        RATIO=0.25
        SCHEDULE=*/5 * * * *
        NODE_OPTIONS=--max-old-space-size=4096
        SCOPES=openid profile email
        SLACK_CHANNEL=#general
        GREETING=Grüß Gott
        DATA=C:\Users\ann\data
        FLAGS={"tier":"gold"}
        COMPOSE_PROJECT_NAME=myapp2024
        LANGUAGE_CODE=en-us
        TOKEN_TTL=3600
        ACCESS_TOKEN_EXPIRE_MINUTES=11520
        MAX_TOKENS=4096
        ALLOW_EMPTY_PASSWORD=yes
        PASSWORD_FILE=/run/secrets/db
        JWT_ALGORITHM=HS256
        NEXTAUTH_URL=http://localhost:3000/api/auth
        AUTH_METHOD=standard
        NEXT_PRIVATE_SMTP_HOST=127.0.0.1
        KEYCLOAK_REALM=master
        ACCESS_TOKEN_VALIDITY=3600
        KEY_REQUESTS_PER_SECOND=250
        API_URL=http://[2001:470:ab::1]:8080/x
        OUTPUT_TOKENS=1024
        SEED=123
        IP_RETENTION_PERIOD=31556952
        RETENTION_AUDIT=1209600
        REFRESH_TOKEN_LIFE=30d
        TOKEN_RETENTION=-1
        TOKEN_PRICE_PER_1K=0.002
        KEY_ROTATION_PERIOD=monthly
        SECRET_BACKEND=vault
        CACHE_BACKEND=redis7
        HOST=2001:470:a:b::1
        DEBUG=app:server
        WSGI_APP=config.wsgi:application
        CONTAINER=redis:alpine
        TOKEN_EXP=3600
        JWT_ACCESS_TOKEN_TIME=604800
        OTP_WINDOW=300
        TOKEN_EXPIRES_IN=7d
        TOKEN_SECONDS=604800
        PIN_TTL_ADMIN=300
        PASSWORD_LOGIN=false
        PASSWORD_RESET_ROUTE=/reset
        TOKEN_URL_STAGING=https://auth.example.com/oauth/token
        REFRESH_TOKEN_EXPIRES_IN=604799
        TOKEN_EXPIRATION_TIME=PT15M
        TOKEN_EXP=365d
        TOKEN_MAX=unlimited
        POLL_MS=123456
        TOKEN_LIMIT_FREE=250
        CACHE_KEY_PREFIX_DEV=shop
        PRIVATE_KEY_PATH_SANDBOX=certs/sandbox.pem
        DOCS_URL=https://example.com/team%20notes/ann%40example.com
        REDIS_KEY_PREFIX_JOBS=shop:worker
        TOKEN_SCOPE_GITHUB=read:packages
        SECRET_NAME_PROD=shop-db-2024
        PASSWORDLESS_DELIVERY=magic-link
        REPLICA_URLS=postgres://app@db1:5432/shop,postgres://app@db2:5432/shop
        AUTHOR=ann"#;
    assert_eq!(missorted(examples, true), [""; 0]);
}

#[test]
fn in_doubt_a_value_is_secret() {
    let examples = r#"DB_PASSWORD=test
        REDIS_PASSWORD=null
        PASSWORD_DB=sunshine
        REDIS_AUTH=sunshine
        ADMINPW=sunshine
        apiKey=sunshine
        AWS_ACCESS_KEY_ID=minio
        SECRET_KEY_BASE=sunshine
        INVITE_CODE=sunshine
        USE_PASSWORD=sunshine
        cardPin2=1234
        DB_PASSWORD_BACKEND=Summer2024
        DB_PASSWORD_SECOND=sunshine
        ADMIN_PASSWORT=Sommer.2024
        API_TOKENS=sunshine
        DB_PASSWORD_STORE=sunshine
        WALLET_SEED=sunshine
        API_KEYS_PER_TENANT=acme:sunshine,beta:moonlight
        DB_PASSWORD_PERS=Summer2024
        DB_PASSWORD_RETENTION=Summer2024
        PROXY_URL=http://squid:3128:ann:sunshine
        REDIS_URL=redis://sunshine@cache
        PROXY_URL=http://proxy.example.com:8080:ann:sunshine
        PROXY_SERVER=proxy.example.com:8080:ann:sunshine
        PASSWORD_FILE_SERVER=Marigold77
        BASIC_AUTH_APP=admin:sunshine
        GRAFANA_APP=admin:Winter2024
        MQTT_PASSWORD_BROKER=sunshine
        KEY_PASSWORD_ALIAS=Summer2024
        DB_PASSWORD_DEV=120000
        OTP_BYPASS=0000
        EMAIL_SERVER=smtp://ann%40example.com:plum%20fern%20oak@smtp.example.com:587
        DATABASE_URL=postgres://app:Summer%2C24@db/shop
        DB_PASSWORD_MS=Marigold77
        PASSWORD_ANN=2580
        PIN_ANN=1200
        APP_WIFI=hunter2
        TOKEN_URL_STAGING=https://ann:sunshine@auth.example.com
        API_URL=https://example.com/v1%3Fk%3Dsunshine
        DATABASE_URL=postgres://app%3Asunshine@db/shop
        TOKEN_GIT=https://plumfern@git.example.com/shop.git
        CREDENTIALS_FTP=ftp://files.example.com,ann,Summer2024
        SECRET_SMTP=smtp://mail.example.com:587 ann Summer2024
        KEYSTORE_PASSWORD_ALIAS=android
        DB_PASSWORD_REF=Summer.2024
        BASICAUTH_APP=admin:sunshine
        CREDENTIALS_BACKEND_APP=admin:sunshine
        CREDENTIALS_FILE_SHARE=admin:sunshine
        SECRET_FILE_SERVER=Marigold77
        REPLICA_URLS=postgres://app@db1/shop,postgres://app:plum,fern@db2/shop
        API_KEY_HEADER_VALUE=dev-key-2024
        SECRET_FILE_CONTENT=sunshine
        CLIENT_SECRET_REGION_EU=Marigold77
        API_KEY_REGION_US=48151623
        EMPTY=
        ACCOUNT=123456
        VISA=4242 4242 4242 4242
        WIFI=hunter2
        JWT_PRIMARY_KEY=sunshine
        DB_CONN=scott/tiger99@db.example.com/orcl
        MYSQL_ARGS=-uroot -pfoxglove
        WIFI=p@ssw0rd
        WIFI=Summer2024!
        LOGIN_AS=admin:sunshine
        WALLET=legal winner thank year wave sausage
        STRIPE=sk_live_Zq81kkP0wm3xT7vB
        TENANT=7a88fb47-b4e2-43b8-a06c-a5ce950dc53a
        DATABASE_URL=postgres://app:sunshine@db/shop
        REDIS_URL=redis://:sunshine@cache
        DATABASE_URL=app:sunshine@tcp(db)/shop
        DATABASE=Server=db;Password=sunshine
        API_URL=https://example.com/v1?k=sunshine
        HOOK_URL=https://hooks.example.com/services/T01AB/Zq81kkP0wm3x
        HEADER=Bearer sunshine
        OPTIONS=--password sunshine
        CONFIG={"password":"sunshine"}"#;
    assert_eq!(missorted(examples, false), [""; 0]);
    assert!(!is_setting("NOTE", b"two\nlines") && !is_setting("NOTE", b"\xff"));
}

#[test]
fn punctuation_and_stock_words_are_never_masked() {
    let values = ["/", "{}", "null", "False", "postgres", "password", "root", "0", "10", "secret\n"];
    let text = "/ {} null False postgres password root 0 10 secret\n bnVsbA==";
    assert!(values.iter().all(|value| is_never_masked(value.as_bytes())));
    assert_eq!(mask(&values, text), text);
    assert!(!is_never_masked(b"postgres1") && !is_never_masked(b"!#%&*+-/:;"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_url_with_any_password_is_secret(name in "(DATABASE_URL|TOKEN_URL_DEV|APP)", password in "[a-z ,:@/]{1,12}") {
        let escaped = percent_encoding::utf8_percent_encode(&password, percent_encoding::NON_ALPHANUMERIC).to_string();
        for password in [password, escaped] {
            let url = format!("postgres://app:{password}@db.example.com/shop");
            prop_assert!(!is_setting(&name, url.as_bytes()));
        }
    }

    #[test]
    fn a_random_value_is_secret_under_any_name(
        name in "(SERVICE|APP_NAME|API_URL|KEY_PATH)",
        before in "(|https://example.com/|live_)",
        random in prop_oneof!["[A-Za-z0-9]{20,60}", "[0-9a-f]{24,64}", "[a-z]{32}", "[A-Z2-7]{26}", "[!-~]{16}"],
    ) {
        prop_assert!(!is_setting(&name, (before + &random).as_bytes()));
    }
}
