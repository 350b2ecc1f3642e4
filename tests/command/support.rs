//! A folder of files, and the command run in it.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// The command under test: the one that Cargo built, or an installed one that `ROWMATCH` names.
pub fn program() -> String {
    std::env::var("ROWMATCH").unwrap_or_else(|_| env!("CARGO_BIN_EXE_rowmatch").into())
}

pub struct Folder(TempDir);

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Folder {
        Folder(TempDir::new().unwrap())
    }

    /// A copy of the offers example.
    pub fn offers() -> Folder {
        let folder = Folder::new();
        let example = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/offers");
        for file in std::fs::read_dir(example).unwrap().map(Result::unwrap) {
            std::fs::copy(file.path(), folder.0.path().join(file.file_name())).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Folder {
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(program());
        command.current_dir(self.0.path()).args(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs a command line whose arguments have no spaces.
    pub fn run(&self, line: &str) -> Ran {
        self.pipe(line, "")
    }

    pub fn pipe(&self, line: &str, input: impl AsRef<[u8]>) -> Ran {
        self.run_with(&line.split(' ').collect::<Vec<_>>(), input)
    }

    pub fn run_with(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Ran {
        let mut child = self.command(arguments).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
        std::thread::spawn(move || stdin.write_all(&input));
        let output = child.wait_with_output().unwrap();
        Ran {
            status: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Writes a workbook of these named sheets, which have a line for each row and `|` between cells.
    pub fn sheets(&self, file: &str, sheets: &[(&str, &str)]) -> &Folder {
        let mut workbook = rust_xlsxwriter::Workbook::new();
        for (name, rows) in sheets {
            let sheet = workbook.add_worksheet().set_name(*name).unwrap();
            for (row, cells) in (0..).zip(rows.lines()) {
                for (column, cell) in (0..).zip(cells.split('|')).filter(|(_, it)| !it.is_empty()) {
                    match cell.parse::<f64>() {
                        Ok(number) => sheet.write(row, column, number).unwrap(),
                        Err(_) => sheet.write(row, column, cell).unwrap(),
                    };
                }
            }
        }
        workbook.save(self.path(file)).unwrap();
        self
    }

    /// Writes `t.xlsx`, with this XML in its worksheet and among the settings of its workbook.
    ///
    /// Style 1 is a date, 2 a time and 3 a duration.
    pub fn workbook(&self, sheet: &str, settings: &str) -> &Folder {
        let related = |kind: &str, target: &str| {
            let kind = format!(
                "http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}"
            );
            format!(
                "<Relationships><Relationship Id='a' Type='{kind}' Target='{target}'/></Relationships>"
            )
        };
        let sheets = "<sheets><sheet name='S' sheetId='1' r:id='a'/></sheets>";
        let styles = [0, 14, 21, 46].map(|id| format!("<xf numFmtId='{id}'/>")).concat();
        let mut zip = zip::ZipWriter::new(std::fs::File::create(self.path("t.xlsx")).unwrap());
        for (name, xml) in [
            ("_rels/.rels", related("officeDocument", "xl/workbook.xml")),
            ("xl/_rels/workbook.xml.rels", related("worksheet", "worksheets/s.xml")),
            ("xl/workbook.xml", format!("<workbook xmlns:r='r'>{settings}{sheets}</workbook>")),
            ("xl/styles.xml", format!("<styleSheet><cellXfs>{styles}</cellXfs></styleSheet>")),
            ("xl/worksheets/s.xml", format!("<worksheet>{sheet}</worksheet>")),
        ] {
            zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(xml.replace('\'', "\"").as_bytes()).unwrap();
        }
        zip.finish().unwrap();
        self
    }
}

impl Ran {
    /// The output of a run that succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 0, "{self:#?}");
        self.stdout
    }

    /// The output of a run that ended with `status`, and said each of `phrases`.
    #[track_caller]
    pub fn fails(self, status: i32, phrases: &[&str]) -> String {
        assert_eq!(self.status, status, "{self:#?}");
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "no `{phrase}` in:\n{}", self.stderr);
        }
        self.stdout
    }
}

/// A plain CSV file as people and their programs also save it.
pub fn resaved(csv: &str) -> Vec<(&'static str, Vec<u8>)> {
    let (header, body) = csv.split_once('\n').unwrap();
    let each_line =
        |change: &dyn Fn(&str) -> String| csv.lines().map(|line| change(line) + "\n").collect();
    let (first, later) = body.split_once('\n').unwrap();
    let texts: [(&str, String); 16] = [
        ("CR CR LF", csv.replace('\n', "\r\r\n")),
        ("two files joined", format!("{header}\n{first}\n\u{feff}{header}\n{later}{header}\n")),
        ("byte-order mark", format!("\u{feff}{csv}")),
        ("CRLF", csv.replace('\n', "\r\n")),
        ("CR", csv.replace('\n', "\r")),
        ("no last line end", csv.trim_end().into()),
        ("semicolons", format!("sep=;\n{}", csv.replace(',', ";"))),
        ("tabs", csv.replace(',', "\t")),
        ("spaces", csv.replace(',', ", ")),
        ("letter case", format!("{}\n{}", header.to_uppercase(), body.replace("true", "TRUE"))),
        ("title", format!("Offers, spring\n\n{csv}")),
        ("blank rows", format!("{header}\n\n,,,\n{body}\n \n")),
        ("whole numbers with a point", csv.replace("30,", "30.0,")),
        ("all quoted", each_line(&|line| format!("\"{}\"", line.replace(',', "\",\"")))),
        ("trailing delimiter", each_line(&|line| format!("{line},"))),
        ("other order", each_line(&|line| line.rsplit(',').collect::<Vec<_>>().join(","))),
    ];
    let utf16 = format!("\u{feff}{csv}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    texts
        .into_iter()
        .map(|(name, text)| (name, text.into_bytes()))
        .chain([("UTF-16", utf16)])
        .collect()
}
