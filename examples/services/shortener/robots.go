package main

import (
	"slices"
	"strings"
)

// robotMarks are parts of the User-Agent of programs that fetch a link to preview or to
// index it. Most have "bot": Slack, Discord, Telegram, X, LinkedIn, iMessage and Google.
var robotMarks = []string{
	"bot", "crawler", "spider", "preview",
	"facebookexternalhit", "meta-external", "mastodon/", "cardyb", "synapse", "embedly", "iframely", "vkshare",
}

// isRobot reports whether a visit is a preview or a crawl, and so is not a click. The
// browsers inside chat apps are people.
func isRobot(userAgent string) bool {
	agent := strings.ReplaceAll(strings.ToLower(userAgent), "cubot", "") // a maker of phones
	// Signal's previews also call themselves WhatsApp.
	return strings.HasPrefix(agent, "whatsapp") || slices.ContainsFunc(robotMarks, func(mark string) bool { return strings.Contains(agent, mark) })
}
