package main

import (
	"math"

	"github.com/gathuni/gathuni/kgs"
)

// pooledKeyBytes is a key's row and index entries, measured on PostgreSQL 15.
const pooledKeyBytes = 71

func shortenerSums(a assumptions) func(printer) error {
	var links, clicks, peak, row, reply, years, visited float64
	var hot, width, pool, pastes, pasteBytes, pasteReads float64
	a.amount(&links, "links", 10e6, "new links a day")
	a.amount(&clicks, "clicks", 100, "redirects for each new link")
	a.between(&peak, "link-peak", 3, 1, maxAssumption, "the shortener's peak traffic over its average")
	a.amount(&row, "link-bytes", 500, "bytes of a link's row and index entries")
	a.amount(&reply, "redirect-bytes", 500, "bytes of a redirect")
	a.amount(&years, "years", 5, "years that links are kept")
	a.amount(&visited, "visited", 50e6, "different links visited in a day")
	a.between(&hot, "hot-share", 0.2, 0, 1, "share of the visited links to cache")
	a.whole(&width, "width", 7, kgs.MinWidth, kgs.MaxWidth, "characters in a code")
	a.amount(&pool, "pool", 1e9, "keys made in advance")
	a.amount(&pastes, "pastes", 1e6, "new pastes a day")
	a.amount(&pasteBytes, "paste-bytes", 10e3, "bytes of an average paste")
	a.amount(&pasteReads, "paste-reads", 10, "reads for each new paste")

	return func(out printer) error {
		out.title("1. A URL shortener")
		writes := links / secondsADay
		reads := writes * clicks
		out.scene("Rates")
		out.sum("New links a second", figure(writes), "%s a day / 86,400", links)
		out.sum("  at peak", figure(writes*peak), "x %s", peak)
		out.sum("Redirects a second", figure(reads), "%s for each new link", clicks)
		out.sum("  at peak", figure(reads*peak), "x %s", peak)
		out.sum("Bandwidth at peak", inUnits(reads*peak*reply, "B/s"), "%s B a redirect", reply)

		total := links * daysAYear * years
		out.scene("Storage and cache")
		out.sum("Rows a day", inBytes(links*row), "%s x %s B", links, row)
		out.sum("Rows a year", inBytes(links*row*daysAYear), "x 365")
		out.sum("Rows in all", inBytes(total*row), "x %s years", years)
		out.sum("Cache", inBytes(visited*hot*row), "%s%% of %s visited links x %s B", hot*100, visited, row)
		out.sum("Key pool, the keys alone", inBytes(pool*width), "%s keys x %s B", pool, width)
		out.sum("Key pool, in Postgres", inBytes(pool*pooledKeyBytes),
			"%s B a key of 7 characters, measured on PostgreSQL 15", pooledKeyBytes)

		codes := math.Pow(62, width)
		out.scene("Codes")
		out.sum("Links in all", figure(total), "%s x 365 x %s years", links, years)
		out.sum("Shortest code that fits", figure(shortestCode(total)), "characters")
		out.sum("Codes", figure(codes), "62^%s, or %s for each link", width, codes/total)
		if total > codes {
			out.line("The links outnumber the codes: raise -width.")
		} else {
			out.sum("Collisions, hash modulo", "1 in "+figure(codes/total),
				"links / codes, for the last link: the ideal odds")
			out.sum("Collisions, hash prefix", "1 in "+figure(1/prefixCollisions(total, width)),
				"the usual recipe: a 128-bit hash in base 62 mostly starts with 1 to 7")
		}

		pasteRate := pastes * pasteReads / secondsADay
		out.scene("Pastes")
		out.sum("Text a day", inBytes(pastes*pasteBytes), "%s x %s B", pastes, pasteBytes)
		out.sum("Text a year", inBytes(pastes*pasteBytes*daysAYear), "x 365")
		out.sum("Reads a second", figure(pasteRate), "%s for each new paste", pasteReads)
		out.sum("Bandwidth", inUnits(pasteRate*pasteBytes, "B/s"), "x %s B", pasteBytes)
		return nil
	}
}

// shortestCode returns the fewest characters that give n links a code each.
func shortestCode(n float64) float64 {
	width := 1.0
	for codes := 62.0; codes < n; codes *= 62 {
		width++
	}
	return width
}

// prefixCollisions returns the chance that the first width characters of a
// 128-bit hash in base 62 equal those of one of n earlier hashes.
//
// The longest hashes have 22 digits, but 2^128 is only an eighth of 62^22, so
// they all start in the lowest eighth of the prefixes. The rest are reached only
// by shorter hashes, 62 times less often, and no hash starts with 0.
func prefixCollisions(n, width float64) float64 {
	codes := math.Pow(62, width)
	reach := math.Pow(2, 128) / math.Pow(62, 22)
	rare := 1 / (61 * reach * codes) // 1/61 is 1/62 + 1/62² + …, a term for each shorter length
	among := func(prefixes, chance float64) float64 {
		return prefixes * chance * -math.Expm1(n*math.Log1p(-chance))
	}
	return among((reach-1.0/62)*codes, 62*rare) + among((1-reach)*codes, rare)
}
