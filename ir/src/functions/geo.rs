//! `#GEO`.

use super::Definition;
use super::native::native;
use crate::{Field, Kind, Value};

pub(super) fn definitions() -> Vec<Definition> {
    define! { cx;
        "#GEO.distanceInKm"(lat1: f64, lon1: f64, lat2: f64, lon2: f64) -> f64 =
            distance_in_km(Point(lat1, lon1), Point(lat2, lon2));
        "#GEO.distanceInKm"(from: Point, to: Point) -> f64 = distance_in_km(from, to);
        "#GEO.toPoint"(lat: f64, lon: f64) -> Point = Point(lat, lon);
    }
}

/// A latitude and a longitude, in degrees.
#[derive(Clone, Copy)]
struct Point(f64, f64);

native! {
    Point: Kind::Record(["lat", "lon"].map(|name| Field::new(name, Kind::Double)).into()),
        Value::Record(&[Value::Double(lat), Value::Double(lon)]) => Point(lat, lon),
        |this, context| Value::Record(context.copy(&[this.0.into(), this.1.into()])?);
}

/// The haversine formula, on the sphere that Nussknacker uses.
fn distance_in_km(Point(lat1, lon1): Point, Point(lat2, lon2): Point) -> f64 {
    const RADIUS: f64 = 6372.8;
    let haversine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
    let scale = lat1.to_radians().cos() * lat2.to_radians().cos();
    2.0 * RADIUS
        * (haversine(lat2 - lat1) + scale * haversine(lon2 - lon1)).clamp(0.0, 1.0).sqrt().asin()
}
