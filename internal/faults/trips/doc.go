// Package trips holds only tests. They break the servers under the trip store,
// the leases and the limiter, cut each adapter off from its server, and show that
// the same checks catch the usual recipes.
package trips
