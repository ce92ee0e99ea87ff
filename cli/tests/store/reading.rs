//! `show`, `stats` and `export`.

use serde_json::{Value, json};
use sesspack::SessionId;

use crate::place::{NEW_KEY, OLD_KEY, Place, add, handle, on_each_server};
use crate::run::{figure, sesspack};

on_each_server!(
    show_takes_a_handle_or_any_form_of_a_cookie,
    the_first_layout_is_read_and_left_as_it_is,
    unreadable_records_are_counted_and_the_rest_go_on,
);

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

async fn show_takes_a_handle_or_any_form_of_a_cookie(place: Place) {
    let id = add(&place.store(&[]).await, Some("ada {1}*'")).await;
    let signed = format!("id={}%3D{id}", "A".repeat(43));
    for form in [handle(&id), id.to_string(), format!("id={id}"), format!("a=1; id={id}"), signed] {
        let text = place.sesspack(&["show", &form]).succeeds();
        assert!(!text.contains(&id.to_string()));
        let shown = parsed(&text);
        assert_eq!(shown["handle"], handle(&id));
        assert_eq!(shown["owner"], "ada {1}*'");
        assert_eq!(shown["idle_timeout_seconds"], 1800);
        assert_eq!(shown["attributes"], json!({"theme": "dark"}));
    }
    let piped = place.sesspack(&["show", "-"]).input(&format!("{id}\r\n")).succeeds();
    assert_eq!(parsed(&piped)["handle"], handle(&id));

    let unknown = SessionId::generate().unwrap().to_string();
    let message = place.sesspack(&["show", &unknown]).fails().err;
    assert!(message.contains("no live session") && !message.contains(&unknown), "{message}");
}

async fn the_first_layout_is_read_and_left_as_it_is(place: Place) {
    // One looks like a handle, and one like a flag.
    for cookie in ["0123456789abcdef0123456789abcdef", "-y3Zl0Qk7w1XbT9uRr2mPA"] {
        let id: SessionId = cookie.parse().unwrap();
        place.add_in_first_layout(&id).await;
        for form in [cookie, &handle(&id)] {
            let shown = parsed(&place.sesspack(&["show", form]).succeeds());
            assert_eq!((&shown["handle"], &shown["outdated"]), (&handle(&id).into(), &true.into()));
        }
        let lines = place.sesspack(&["export"]).succeeds();
        assert!(lines.contains(&handle(&id)) && !lines.contains(cookie));
    }
    add(&place.store(&[]).await, Some("ada")).await;
    let report = place.sesspack(&["stats"]).succeeds();
    let counts = ["sessions", "with an owner", "to upgrade", "theme"].map(|it| figure(&report, it));
    assert_eq!(counts, [3, 1, 2, 3]);
}

async fn unreadable_records_are_counted_and_the_rest_go_on(place: Place) {
    let readable = add(&place.store(&[NEW_KEY]).await, None).await;
    let sealed = add(&place.store(&[OLD_KEY]).await, None).await;

    let stats = place.sesspack(&["stats", "--key", NEW_KEY]).fails();
    assert_eq!((figure(&stats.out, "sessions"), figure(&stats.out, "unreadable records")), (1, 1));
    let export = place.sesspack(&["export", "--key", NEW_KEY]).fails();
    assert_eq!(parsed(&export.out)["id"], handle(&readable));
    for message in [stats.err, export.err] {
        assert!(
            message.contains(&handle(&sealed)) && message.contains("left 1 record"),
            "{message}"
        );
    }
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn stats_ranks_attributes_by_their_bytes() {
    let place = Place::redis();
    let store = place.store(&[]).await;
    let id = add(&store, None).await;
    let mut session = store.load(&id).await.unwrap().unwrap();
    session.insert("cart\u{1b}", &(0..500).collect::<Vec<u32>>()).unwrap();
    let _saved = session.commit().await.unwrap();

    let report = place.sesspack(&["stats", "--top", "1"]).succeeds();
    let bytes = store.inspect_id(&id).await.unwrap().unwrap().bytes() as u64;
    assert_eq!((figure(&report, "bytes"), figure(&report, r"cart\u{1b}")), (bytes, 1));
    let theme = session.attributes().get_bytes("theme").unwrap().len() as u64;
    assert_eq!(figure(&report, "(other attributes)"), theme);
    assert!(report.contains(&format!("The largest is {}", handle(&id))), "{report}");
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn compare_and_train_read_an_export() {
    let place = Place::redis();
    let store = place.store(&[]).await;
    for number in 0..1500 {
        add(&store, (number % 2 == 0).then(|| format!("user \"{number}\"")).as_deref()).await;
    }
    let lines = place.sesspack(&["export"]).succeeds();
    assert_eq!(lines.lines().count(), 1500);
    assert_eq!(lines.lines().filter(|line| parsed(line)["owner"].is_string()).count(), 750);

    assert!(sesspack(&["compare"]).input(&lines).succeeds().contains("1500"));
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("app.dict");
    sesspack(&["train", "--output", output.to_str().unwrap()]).input(&lines).succeeds();
    assert!(output.exists());
}
