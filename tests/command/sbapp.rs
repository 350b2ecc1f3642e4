//! Importing EventFlow modules.

use crate::support::Folder;

const SCHEMAS: &str = r#"<application>
  <named-schemas>
    <schema name="Order">
      <parent-schemas><parent-schema name="Priced"/></parent-schemas>
      <field name="at" type="tuple" value="Point"/>
    </schema>
    <schema name="Priced"><field name="price" type="double"/></schema>
    <schema name="Point"><field name="x" type="int"/><field name="y" type="int"/></schema>
    <schema name="Unused"><field name="photo" type="blob"/></schema>
  </named-schemas>
  <constant name="FEE" expr="RATE * 2"/>
  <constant name="RATE" expr="0.25"/>
</application>"#;

const MODULE: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<modify version="10.4.0"><add>
  <import from="com.example.Schemas"/>
  <parameter-definitions><parameter name="LIMIT" default="100 -- a comment"/></parameter-definitions>
  <output-stream name="Out"/>
  <box name="Both" type="union">
    <input port="1" stream="out:Charge_1"/><input port="2" stream="out:Copy_2"/>
    <output port="1" stream="Out"/>
    <param name="strict" value="false"/>
  </box>
  <stream name="In" schema="Order"><param name="gui:x" value="1"/></stream>
  <box name="Copy" type="split">
    <input port="1" stream="In"/>
    <output port="1" stream="out:Copy_1"/><output port="2" stream="out:Copy_2"/>
    <param name="output-count" value="2"/>
  </box>
  <box name="Size" type="filter">
    <input port="1" stream="out:Copy_1"/>
    <output port="1" stream="out:Size_1"/><output port="2" stream="Small"/>
    <param name="autogen-nomatch-port" value="true"/>
    <param name="expression.0" value="price &gt; ${LIMIT} &amp;&amp; at.x != 0"/>
    <param name="expression.1" value="true"/>
  </box>
  <box name="Charge" type="map">
    <input port="1" stream="out:Size_1"/><output port="1" stream="out:Charge_1"/>
    <target-list>
      <item name="input" selection="all"><remove field="at"/></item>
      <expressions>
        <declare field="fee">price * FEE</declare>
        <replace field="price">input1.price + fee</replace>
        <include field="*">Point(at.y, at.x).*</include>
      </expressions>
    </target-list>
  </box>
  <output-stream name="Small"><schema><field name="at" type="tuple" value="Point"/><field name="price" type="double"/></schema></output-stream>
  MORE
</add></modify>"#;

const EVENT: &str = r#"{"price":200,"at":{"x":1,"y":2}}"#;

fn module(more: &str) -> Folder {
    let folder = Folder::new();
    folder.write("Schemas.sbint", SCHEMAS).write("Orders.sbapp", MODULE.replace("MORE", more));
    folder
}

#[test]
fn a_module_runs_with_its_schemas_constants_and_parameters() {
    let folder = module("");
    folder.run("import Orders.sbapp --out a").ok();
    let copy = r#"{"stream":"Out","price":200.0,"x":null,"y":null,"at":{"x":1,"y":2}}"#;
    let charged = r#"{"stream":"Out","price":300.0,"x":2,"y":1,"at":null}"#;
    assert_eq!(folder.pipe("run a/model.toml", EVENT).ok(), format!("{charged}\n{copy}\n"));
    assert_eq!(
        folder.pipe("run a/model.toml --emit ids", EVENT.replace(":1", ":0")).ok(),
        "[2,1]\n"
    );
    folder.run("import Orders.sbapp --out b --param LIMIT=500").ok();
    assert_eq!(folder.pipe("run b/model.toml --emit ids", EVENT).ok(), "[2,1]\n");
    folder.run("import Orders.sbapp --out c --param LIMT=5").fails(2, &["did you mean `LIMIT`?"]);
}

#[test]
fn everything_else_is_refused_by_name() {
    let folder = module(
        r#"<data name="Positions" type="querytable"/>
        <dynamic-variables><dynamic-variable name="Open"/></dynamic-variables>
        <box name="Average" type="aggregate"><input port="1" stream="In"/><output port="1" stream="Mean"/></box>
        <box name="Off" type="map" disabled="true"><input port="1" stream="In"/></box>
        <box name="Guarded" type="union"><input port="1" stream="In"/><output port="2" stream="Errors"/></box>
        <box name="High" type="filter"><input port="1" stream="Mean"/><output port="1" stream="Alerts"/>
          <param name="expression.0" value="mean &gt; 5"/></box>
        <box name="Late" type="filter"><input port="1" stream="Mean"/><param name="expression.0" value="Open"/></box>"#,
    );
    let names = [
        "querytable `Positions`",
        "`Open`",
        "aggregate `Average`",
        "`Off`",
        "error port",
        "--box NAME",
    ];
    folder.run("import Orders.sbapp --out a").fails(2, &names);
    assert!(!folder.path("a").exists());

    folder.run("import Orders.sbapp --out size --box Size").ok();
    assert_eq!(folder.pipe("run size/model.toml --emit ids", EVENT).ok(), "[1]\n");
    folder.run("import Orders.sbapp --out high --box High").ok();
    assert_eq!(folder.pipe("run high/model.toml", "{\"mean\":5.5}\n{}\n").ok(), "{\"mean\":5.5}\n");
    folder.run("import Orders.sbapp --out late --box Late").fails(2, &["dynamic variable `Open`"]);
}

#[test]
fn a_module_that_is_broken_says_how() {
    let folder = module(r#"<stream name="Second" schema="Unused"/>"#);
    folder.run("import Orders.sbapp --out a").fails(2, &["`Second`", "`blob` is not supported"]);
    std::fs::remove_file(folder.path("Schemas.sbint")).unwrap();
    folder.run("import Orders.sbapp --out a").fails(2, &["put Schemas.sbint beside the module"]);
    folder.write("Cut.sbapp", &MODULE[..700]);
    folder.run("import Cut.sbapp --out a").fails(2, &["not valid XML"]);
}

#[test]
fn events_name_their_stream_if_there_are_several() {
    let folder = module(r#"<stream name="Second" schema="Point"/>"#);
    folder.run("import Orders.sbapp --out a").ok();
    folder.pipe("run a/model.toml", EVENT).fails(2, &["--stream", "In, Second"]);
    assert_eq!(folder.pipe("run a/model.toml --stream In --emit ids", EVENT).ok(), "[1,1]\n");
}

#[test]
fn a_lifted_map_keeps_the_fields_that_it_passes_on() {
    let folder = module(
        r#"<box name="Flip" type="map"><input port="1" stream="Unknown"/><output port="1" stream="Flipped"/>
          <multiplicity type="single"/>
          <target-list><item name="input" selection="all"/><expressions>
            <replace field="speed">speed * -1</replace><include field="fast">speed > 1</include>
          </expressions></target-list></box>
        <output-stream name="Flipped"><schema>
          <field name="speed" type="int"/><field name="motor" type="string"/><field name="fast" type="bool"/>
        </schema></output-stream>
        <box name="Many" type="union"><input port="1" stream="In"/><multiplicity type="concrete" number="2"/></box>"#,
    );
    folder.run("import Orders.sbapp --out a --box Flip").ok();
    let output = folder.pipe("run a/model.toml", r#"{"speed":5,"motor":"B"}"#).ok();
    assert_eq!(output, "{\"speed\":-5,\"motor\":\"B\",\"fast\":true}\n");
    folder.run("import Orders.sbapp --out b --box Many").fails(2, &["<multiplicity>"]);
}
