package geo

import "math"

// This file evaluates the haversine formula of distance.go for points within about 50 km
// of each other, which nearly all hits of a search are. It is as exact as package math,
// and several times faster, for two reasons.
//
// First, the angles are so small that three terms of a Taylor series give sin² and asin
// to the last bit. Second, one cosine can replace the formula's two. With y = Δlat/2 and
// x = Δlng/2,
//
//	h = sin²y + cos(lat₁)·cos(lat₂)·sin²x = sin²y·(1 - sin²x) + cos²(mean lat)·sin²x
//
// For example, from (23.7937, 90.4043) to (23.7940, 90.4072):
//
//	y = 2.618e-6 and x = 2.531e-5 radians
//	sin²y ≈ y² = 6.854e-12, sin²x ≈ x² = 6.405e-10, cos(mean lat) = 0.9150
//	h = 6.854e-12 + 0.9150² · 6.405e-10 = 5.431e-10
//	d = 2R·asin(√h) ≈ 2R·√h = 296.9 m

// maxSeriesAngle is the half angle, in radians, up to which the terms that the series
// leave out are below the rounding of a float64.
const maxSeriesAngle = 0.004

func tooFarForSeries(halfLat, halfLng float64) bool {
	return halfLat*halfLat+halfLng*halfLng > maxSeriesAngle*maxSeriesAngle
}

// meanColatitude returns the radians from the nearer pole to the mean latitude of a and b.
// Its sine is that latitude's cosine, in a form that stays precise close to the pole.
func meanColatitude(a, b Point) float64 {
	return (180 - math.Abs(a.Lat+b.Lat)) * (radiansPerDegree / 2)
}

// seriesSin returns sin t = t - t³/3! + t⁵/5! - … + t²¹/21!, for t from 0 to π/2. It sums
// the positive and the negative terms apart, so that the processor can work on both at once.
func seriesSin(t float64) float64 {
	t2 := t * t
	t4 := t2 * t2
	positive := 1 + t4*(1.0/120+t4*(1.0/362880+t4*(1.0/6227020800+t4*(1.0/355687428096000+t4*(1.0/51090942171709440000)))))
	return t * (positive - t2*(1.0/6+t4*(1.0/5040+t4*(1.0/39916800+t4*(1.0/1307674368000+t4*(1.0/121645100408832000))))))
}

// seriesHaversine returns h, using sin²t = t² - t⁴/3 + 2t⁶/45.
func seriesHaversine(y, x, cosMeanLat float64) float64 {
	y2, x2 := y*y, x*x
	sin2X := x2 + x2*x2*(x2*(2.0/45)-1.0/3)
	return (y2+y2*y2*(y2*(2.0/45)-1.0/3))*(1-sin2X) + cosMeanLat*cosMeanLat*sin2X
}

// seriesMeters returns 2R·asin(√h), using asin s = s + s³/6 + 3s⁵/40.
func seriesMeters(h float64) float64 {
	return math.Sqrt(h) * (2*EarthRadius + h*(2*EarthRadius/6+h*(2*EarthRadius*3/40)))
}
