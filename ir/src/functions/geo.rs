//! `#GEO`.

use super::Definition;
use super::native::native;
use crate::{Field, Kind, Value};

/// That of the sphere that Nussknacker uses.
const RADIUS: f64 = 6372.8;
/// The length of a degree of latitude.
pub const KM_PER_DEGREE: f64 = RADIUS * std::f64::consts::PI / 180.0;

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

/// Bounds on the latitude and on the longitude of the points within `km` of a centre. They hold for
/// latitudes up to 90 degrees either way and longitudes up to 180, and are a little too wide.
pub fn surroundings(lat: f64, lon: f64, km: f64) -> [[f64; 2]; 2] {
    const ANYWHERE: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
    let around = |centre: f64, degrees: f64| [centre - degrees - 1e-6, centre + degrees + 1e-6];
    let degrees = km / KM_PER_DEGREE;
    if !(lat.abs() <= 90.0 && lon.abs() <= 180.0 && degrees <= 60.0) {
        return [ANYWHERE; 2];
    }
    let sine = degrees.to_radians().sin() / lat.to_radians().cos();
    let lons = around(lon, sine.asin().to_degrees());
    let is_one_stretch = lat.abs() + degrees < 89.0 && lons.iter().all(|end| end.abs() < 180.0);
    [around(lat, degrees), if is_one_stretch { lons } else { ANYWHERE }]
}

/// The haversine formula.
fn distance_in_km(Point(lat1, lon1): Point, Point(lat2, lon2): Point) -> f64 {
    let haversine = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
    let scale = lat1.to_radians().cos() * lat2.to_radians().cos();
    2.0 * RADIUS
        * (haversine(lat2 - lat1) + scale * haversine(lon2 - lon1)).clamp(0.0, 1.0).sqrt().asin()
}
