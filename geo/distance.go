package geo

import "math"

// haversineDistance is the haversine formula as it is usually written:
//
//	h = sin²(Δlat/2) + cos(lat₁)·cos(lat₂)·sin²(Δlng/2)
//	d = 2R·asin(√h)
func haversineDistance(a, b Point) float64 {
	halfLat, halfLng := halfDifferences(a, b)
	sinLat := math.Sin(halfLat)
	sinLng := math.Sin(halfLng)
	h := sinLat*sinLat + math.Cos(a.Lat*radiansPerDegree)*math.Cos(b.Lat*radiansPerDegree)*sinLng*sinLng
	return 2 * EarthRadius * math.Asin(math.Sqrt(min(h, 1))) // rounding can take h just past 1
}

// halfDifferences returns Δlat/2 and Δlng/2 in radians, the short way round the Earth.
// Their signs do not matter, since the formula squares their sines.
func halfDifferences(a, b Point) (halfLat, halfLng float64) {
	dLng := b.Lng - a.Lng
	if dLng*dLng > 180*180 {
		dLng = 360 - math.Abs(dLng)
	}
	return (b.Lat - a.Lat) * (radiansPerDegree / 2), dLng * (radiansPerDegree / 2)
}

// Distance returns the length in metres of the shortest way from a to b over
// the sphere, by the haversine formula.
func Distance(a, b Point) float64 {
	halfLat, halfLng := halfDifferences(a, b)
	if tooFarForSeries(halfLat, halfLng) {
		return haversineDistance(a, b)
	}
	// The same formula, evaluated faster: see distance_series.go.
	return seriesMeters(seriesHaversine(halfLat, halfLng, seriesSin(meanColatitude(a, b))))
}

// Measure sets the Meters of each hit to its [Distance] from center.
func Measure[ID comparable](center Point, hits []Hit[ID]) {
	// This is Distance, a step at a time for all the hits. Each step waits for the one before,
	// so short loops let the processor work on several hits at once.
	for i := range hits {
		hits[i].Meters = seriesSin(meanColatitude(center, hits[i].Point))
	}
	for i := range hits {
		h := &hits[i]
		if halfLat, halfLng := halfDifferences(center, h.Point); tooFarForSeries(halfLat, halfLng) {
			h.Meters = haversineDistance(center, h.Point)
		} else {
			h.Meters = seriesMeters(seriesHaversine(halfLat, halfLng, h.Meters))
		}
	}
}
