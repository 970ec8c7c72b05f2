//! `.xlsx` files.

use std::io::{Cursor, Write};

use mercer_io::{Data, ReadOptions};

use crate::reading::{assert_refused, open, table};

/// A workbook of named sheets. In their rows, `|` parts the cells, `'` starts text, and `@` starts
/// a date's serial number.
pub fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    const RELATION: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |path: &str, xml: &str| {
        archive.start_file(path, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(xml.as_bytes()).unwrap();
    };
    let link = |id: &str, kind: &str, target: &str| {
        format!(r#"<Relationship Id="{id}" Type="{RELATION}/{kind}" Target="{target}"/>"#)
    };
    let (mut listed, mut links) = (String::new(), String::new());
    for (name, rows) in sheets {
        listed += &format!(r#"<sheet name="{name}" r:id="{name}"/>"#);
        links += &link(name, "worksheet", &format!("worksheets/{name}.xml"));
        let rows: String = rows.lines().zip(1..).map(row).collect();
        let sheet = format!("<worksheet><sheetData>{rows}</sheetData></worksheet>");
        add(&format!("xl/worksheets/{name}.xml"), &sheet);
    }
    let root = link("root", "officeDocument", "xl/workbook.xml");
    add("_rels/.rels", &format!("<Relationships>{root}</Relationships>"));
    add("xl/_rels/workbook.xml.rels", &format!("<Relationships>{links}</Relationships>"));
    let book = format!(r#"<workbook xmlns:r="{RELATION}"><sheets>{listed}</sheets></workbook>"#);
    add("xl/workbook.xml", &book);
    let styles = r#"<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs>"#;
    add("xl/styles.xml", &format!("<styleSheet>{styles}</styleSheet>"));
    archive.finish().unwrap().into_inner()
}

fn row((cells, line): (&str, u32)) -> String {
    let cell = |(cell, column): (&str, char)| match cell.split_at_checked(1) {
        None => String::new(),
        Some(("'", text)) => {
            format!(r#"<c r="{column}{line}" t="inlineStr"><is><t>{text}</t></is></c>"#)
        }
        Some(("@", days)) => format!(r#"<c r="{column}{line}" s="1"><v>{days}</v></c>"#),
        Some(_) => format!(r#"<c r="{column}{line}"><v>{cell}</v></c>"#),
    };
    format!(
        r#"<row r="{line}">{}</row>"#,
        cells.split('|').zip('A'..).map(cell).collect::<String>()
    )
}

#[test]
fn a_sheet_reads_as_its_csv_does() {
    let rows =
        "'Title\n\n|'y|'size|'day|'gain\n|'a|3.875|@45322|1\n|'b|12|@45323.5\n|'a|'7|@45000|2";
    let csv = "y,size,day,gain\na,3.875,2024-01-31,1\nb,12,2024-02-01 12:00,\na,7,2023-03-15,2";
    assert_eq!(table(workbook(&[("empty", ""), ("data", rows)])).unwrap(), table(csv).unwrap());
}

#[test]
fn decimal_commas_in_text_cells_leave_numeric_cells_alone() {
    let book = workbook(&[("data", "'u|'v|'w|'y\n'1,5|'3.250|3.875|'a\n2.5|'4.000|1.125|'b")]);
    assert_eq!(table(&*book).unwrap().rows, [[1.5, 3250.0, 3.875], [2.5, 4000.0, 1.125]]);
    assert_eq!(Data::parse(book).unwrap().cell(0, 2), "3.875");
}

#[test]
fn another_sheet_is_offered_and_can_be_chosen() {
    let book = workbook(&[("cover", "'Read me\n'Soon"), ("data", "'x|'y\n1|'a\n2|'b")]);
    assert_refused(table(&*book), &["\"y\"", "\"cover\"", "--sheet"]);
    let sheet = |name: &str| {
        open(&*book, &ReadOptions { sheet: Some(name.into()), ..Default::default() })?.read_all()
    };
    assert_eq!(sheet("Data").unwrap().names(), ["x", "y"]);
    assert_refused(sheet("other"), &["\"other\"", "\"cover\", \"data\""]);
    assert_refused(table(&book[..book.len() / 2]), &["data:"]);
}
