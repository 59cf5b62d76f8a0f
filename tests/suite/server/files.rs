//! Uploads, pages of rows, and downloads.

use std::io::{Read, Write};

use serde_json::{Value, json};

use super::{PREFIX, Served, encoded, eventually, workspace};

#[test]
fn an_upload_never_replaces_a_file_unasked() {
    let sandbox = workspace();
    let served = Served::start(&sandbox);
    let (admin, name) = (served.admin(), "décès + 2027.csv");
    let large: Vec<u8> = (0..3_000_000u32).map(|at| (at % 251) as u8).collect();
    assert_eq!(admin.upload(name, &large).ok()["files"][0]["bytes"], large.len());
    admin.upload(name, "new").refused(409, "overwrite=true");
    assert!(std::fs::read(sandbox.path("upload").join(name)).unwrap() == large);
    admin.post_file("/upload/?overwrite=true", name, "new").ok();
    assert_eq!(sandbox.read(&format!("upload/{name}")), "new");
    admin.delete(&format!("/upload/{}", encoded(name))).ok();
    assert_eq!(admin.get("/upload/").ok(), json!(["p/people.csv"]));

    let mut statuses: Vec<u16> = std::thread::scope(|scope| {
        let uploads: Vec<_> = (0..6).map(|_| scope.spawn(|| admin.upload("same.csv", "a").status)).collect();
        uploads.into_iter().map(|upload| upload.join().unwrap()).collect()
    });
    statuses.sort();
    assert_eq!(statuses, [200, 409, 409, 409, 409, 409]);
}

#[test]
fn an_upload_that_is_cut_or_too_large_leaves_nothing() {
    let sandbox = workspace();
    sandbox.write("conf/limit.yml", "global: {upload: {max_bytes: 1000}}");
    let served = Served::start(&sandbox);
    let files = || sandbox.path("upload").read_dir().unwrap().count();
    served.admin().upload("large.csv", [b'a'; 1001]).refused(413, "limit of 1000 bytes");
    served.admin().post("/upload", json!({})).refused(400, "");
    assert_eq!(files(), 1);

    let mut connection = std::net::TcpStream::connect(served.origin.trim_start_matches("http://")).unwrap();
    let head =
        format!("POST {PREFIX}/upload HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {}\r\n", served.token);
    let form = "--b\r\ncontent-disposition: form-data; name=\"file\"; filename=\"cut.csv\"\r\n\r\nid\n1\n2\n3\n";
    write!(connection, "{head}content-type: multipart/form-data; boundary=b\r\ncontent-length: 900\r\n\r\n{form}")
        .unwrap();
    eventually(|| (files() == 2).then_some(()));
    drop(connection);
    eventually(|| (files() == 1).then_some(()));
}

#[test]
fn a_file_says_how_it_was_read_and_can_be_read_otherwise() {
    let sandbox = workspace();
    let served = Served::start(&sandbox);
    let admin = served.admin();
    admin.upload("latin.csv", b"nom;ville\nRen\xe9;Lyon, 3e\n").ok();
    let reading = |source: Value| admin.post("/reading", json!({"source": source})).ok();
    assert!(reading(json!({"upload": "latin.csv"}))["error"].to_string().contains("encoding"));
    let source = json!({"upload": "latin.csv", "encoding": "latin1"});
    assert_eq!(
        (&reading(source.clone())["layout"]["sep"], &reading(source.clone())["error"]),
        (&json!(";"), &Value::Null)
    );
    assert_eq!(admin.post("/rows", json!({"source": source})).ok()["rows"], json!([["René", "Lyon, 3e"]]));
    assert_eq!(admin.post("/profile", json!({"source": source})).ok()["columns"][1]["name"], "ville");
}

#[test]
fn rows_are_searched_filtered_and_sorted() {
    let sandbox = workspace();
    let served = Served::start(&sandbox);
    let ids = |view: Value| {
        let page = served.admin().post("/rows", json!({"source": {"dataset": "people"}, "view": view})).ok();
        assert_eq!(page["total"], page["rows"].as_array().unwrap().len());
        page["rows"].as_array().unwrap().iter().map(|row| row[0].as_str().unwrap()).collect::<String>()
    };
    assert_eq!(ids(json!({})), "1234");
    assert_eq!(ids(json!({"search": "ROY"})), "34");
    assert_eq!(ids(json!({"search": "roy emile"})), "4");
    assert_eq!(ids(json!({"search": "nobody"})), "");
    assert_eq!(ids(json!({"filters": {"Age": "1", "name": ""}})), "2");
    assert_eq!(ids(json!({"sort": "name"})), "3421");
    assert_eq!(ids(json!({"sort": "age"})), "4123");
    assert_eq!(ids(json!({"sort": "age", "descending": true})), "2143");
    sandbox.write("upload/p/people.csv", "id;name\n7;Roy\n");
    assert_eq!(ids(json!({"search": "ROY"})), "7");
    let misspelt = json!({"source": {"dataset": "people"}, "view": {"sort": "nmae"}});
    served.admin().post("/rows", misspelt).refused(404, "did you mean `name`");
}

#[test]
fn cells_are_kept_by_value_blankness_or_range_and_dates_sort_as_dates() {
    let sandbox = workspace();
    let rows = "id;sex;born;us;paid\n1;Male;01/02/1938;02/01/1938;9\n2;female;31/01/1950;01/31/1938;10,5\n\
                3; ;02/01/1938;01/02/1938;n/a\n4;male ;;;100\n";
    sandbox.write("upload/p/people.csv", rows);
    let served = Served::start(&sandbox);
    let ids = |view: Value| {
        let page = served.admin().post("/rows", json!({"source": {"dataset": "people"}, "view": view})).ok();
        page["rows"].as_array().unwrap().iter().map(|row| row[0].as_str().unwrap()).collect::<String>()
    };
    let kept = |conditions: Value| ids(json!({"conditions": conditions}));
    assert_eq!(kept(json!({"sex": {"equals": "male"}})), "14");
    assert_eq!(kept(json!({"sex": {"blank": true}})), "3");
    assert_eq!(kept(json!({"sex": {"blank": false}, "born": {"blank": false}})), "12");
    assert_eq!(kept(json!({"paid": {"min": "10"}})), "24");
    assert_eq!(kept(json!({"paid": {"min": "9", "max": "10.5"}})), "12");
    assert_eq!(kept(json!({"born": {"min": "15/01/1938", "max": "1950-01-31"}})), "12");
    assert_eq!(kept(json!({"born": {"max": "1938"}})), "13");
    assert_eq!(kept(json!({"sex": {"max": "g"}})), "2");
    assert_eq!(ids(json!({"sort": "born"})), "3124");
    assert_eq!(ids(json!({"sort": "born", "descending": true})), "2134");
    assert_eq!(ids(json!({"sort": "us"})), "3214");
    // The only date that shows the month to be first is filtered out.
    assert_eq!(ids(json!({"sort": "us", "filters": {"born": "1938"}})), "31");
}

#[test]
fn the_header_is_chosen_and_repeated_names_are_numbered() {
    let sandbox = workspace();
    sandbox.write("upload/twice.csv", "name;name;name_2;name\na;b;c;d\ne;f;g;h\n");
    let served = Served::start(&sandbox);
    let read = |mut source: Value| {
        source["upload"] = json!("twice.csv");
        served.admin().post("/rows", json!({"source": source}))
    };
    read(json!({})).refused(400, "two columns are named `name`");
    assert_eq!(read(json!({"rename_duplicates": true})).ok()["columns"], json!(["name", "name_3", "name_2", "name_4"]));
    assert_eq!(read(json!({"header": 1})).ok()["columns"], json!(["a", "b", "c", "d"]));
    assert_eq!(read(json!({"header": false})).ok()["total"], 3);
}

#[test]
fn a_renamed_file_is_still_read_by_its_datasets() {
    let sandbox = workspace();
    sandbox.write("upload/p/other.csv", "a\n1\n");
    let served = Served::start(&sandbox);
    let editor = served.user(&sandbox, "editor", &[("p", "editor")]);
    let rename = |name: &str| editor.put("/upload/p%2Fpeople.csv/name", json!({"name": name}));
    rename("other.csv").refused(409, "already exists");
    rename("copied.csv").refused(409, "a dataset already has");
    rename("sub/people.csv").refused(400, "stays in its folder");
    assert_eq!(rename("été, ${2027}.csv").ok()["name"], "p/été, ${2027}.csv");
    assert!(!sandbox.path("upload/p/people.csv").exists());
    assert_eq!(editor.post("/rows", json!({"source": {"dataset": "people"}})).ok()["total"], 4);
    rename("again.csv").refused(404, "no file");
}

#[test]
fn any_page_is_that_slice_of_the_table() {
    let sandbox = workspace();
    sandbox
        .write("upload/n.csv", (0..12_000).fold("n,pad\n".to_owned(), |text, n| text + &format!("{n},{:60}\n", "x")));
    let served = Served::start(&sandbox);
    let page = |offset: usize, limit: usize, count: bool| {
        served
            .admin()
            .post("/rows", json!({"source": {"upload": "n.csv"}, "offset": offset, "limit": limit, "count": count}))
    };
    assert_eq!((&page(0, 10, false).ok()["total"], &page(0, 10, true).ok()["total"]), (&Value::Null, &json!(12_000)));
    for (offset, limit) in
        [(0, 0), (0, 1000), (255, 2), (256, 256), (4990, 20), (11_990, 100), (12_000, 5), (usize::MAX, 5)]
    {
        for count in [false, true] {
            let rows = page(offset, limit, count).ok();
            let found: Vec<usize> =
                rows["rows"].as_array().unwrap().iter().map(|row| row[0].as_str().unwrap().parse().unwrap()).collect();
            assert_eq!(found, (0..12_000).skip(offset).take(limit).collect::<Vec<_>>());
        }
    }
    page(0, 1001, false).refused(400, "at most 1000");
}

#[test]
fn no_download_lets_a_cell_become_a_formula_or_a_name_become_a_header() {
    let sandbox = workspace();
    sandbox.write("upload/a\";é<b>.csv", "=name,n\n=1+1,-3\n@SUM(A1),+x\n");
    let served = Served::start(&sandbox);
    let path = format!("/download?source={}", encoded(&json!({"upload": "a\";é<b>.csv"}).to_string()));
    let workbook = served.admin().get(&path);
    let disposition = "attachment; filename=\"a__e_b_.xlsx\"; filename*=UTF-8''a%22%3B%C3%A9%3Cb%3E.xlsx";
    assert_eq!(workbook.header("content-disposition"), disposition);
    let (mut archive, mut sheet) = (zip::ZipArchive::new(std::io::Cursor::new(workbook.body)).unwrap(), String::new());
    archive.by_name("xl/worksheets/sheet1.xml").unwrap().read_to_string(&mut sheet).unwrap();
    assert!(sheet.contains("=1+1") && !sheet.contains("<f>"), "{sheet}");
    assert_eq!(served.admin().get(&format!("{path}&format=csv")).text(), "\u{feff}'=name;n\n'=1+1;-3\n'@SUM(A1);'+x\n");
    let filtered = served.admin().get(&format!("{path}&format=json&view={}", encoded(r#"{"search": "sum"}"#)));
    assert_eq!(filtered.ok(), json!([{"=name": "@SUM(A1)", "n": "+x"}]));
}

#[test]
fn a_file_that_breaks_late_is_an_error_and_not_a_short_download() {
    let sandbox = workspace();
    sandbox.write("upload/p/people.csv", format!("a;b\n{}1;2;3\n", "1;2\n".repeat(300_000)));
    let served = Served::start(&sandbox);
    served.admin().get("/datasets/people/download?format=csv").refused(400, "line 300002");
}
