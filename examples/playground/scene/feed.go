package scene

import (
	"maps"
	"math"
	"slices"

	"github.com/gathuni/gathuni/examples/internal/lesson"
	"github.com/gathuni/gathuni/examples/internal/must"
	"github.com/gathuni/gathuni/timeline"
)

var feedScene = Scene{
	Name:     "feed",
	Controls: []Control{slider("fans", 2000, 8000, 1000, 4000), slider("speed", 500, 2000, 250, 1000), wrongWay("inOrder")},
	start:    startFeed,
}

const (
	pageSize = 3
	// ordinaryFans is how many follow Rumana, and each of the reader's other friends.
	ordinaryFans = 300
	// oldPosts were delivered before the match, one by Rumana and each other friend.
	oldPosts = 2 * pageSize
)

type matchNight struct {
	*stage
	followers map[int64]int // by author
	designs   []*design
	hybrid    *design
	posts     []timeline.Post
	firstPage timeline.Page[timeline.Post]
	second    int
}

// A design is a feed of its own, with its own worker. All of them get the same posts.
type design struct {
	name  string
	feed  *timeline.Feed
	posts timeline.Posts
	queue []job
	lags  []int // at the end of each second
	// oldPushes is what the feed's count was before the match.
	oldPushes int64
}

type job struct {
	timeline.Job
	posted int   // in which second
	served int64 // followers
}

func startFeed(st *stage) model {
	s := &matchNight{stage: st, followers: map[int64]int{lesson.Taosif: st.setting("fans")}}
	for i := range int64(oldPosts) {
		s.followers[lesson.Rumana+i] = ordinaryFans
		s.posts = append(s.posts, timeline.Post{ID: i + 1, Author: lesson.Rumana + oldPosts - 1 - i})
	}
	s.openFeeds(lesson.Follows(s.ctx, s.followers))
	for _, d := range s.designs {
		for _, p := range s.posts {
			must.Get(d.feed.Post(s.ctx, p.Author, p.ID))
		}
		d.oldPushes = d.feed.Stats().Pushes
		must.Get(d.feed.Home(s.ctx, lesson.Reader, timeline.Query{})) // gives her a list to push to
	}
	s.hybrid = s.designs[2]
	s.readFirstPage()
	s.say(plain, "kickoff", s.setting("fans"), ordinaryFans)
	return s
}

// openFeeds makes three feeds that differ in one number:
// an author with more followers than that is pulled.
func (s *matchNight) openFeeds(follows timeline.Follows) {
	s.show()
	open := func(name string, threshold int64) *design {
		posts := timeline.NewMemoryPosts()
		cache := must.Get(timeline.NewMemoryCache(nil))
		feed := must.Get(timeline.New(posts, follows, cache,
			&timeline.Options{Threshold: threshold, Batch: 250}))
		return &design{name: name, feed: feed, posts: posts}
	}
	s.designs = []*design{
		open("push", math.MaxInt64),
		open("pull", 1),
		open("hybrid", 1000),
	}
}

// submit stores a post. A pulled one is now on its author's
// list for all to read. A pushed one waits for the worker.
func (s *matchNight) submit(d *design, author, id int64) {
	s.show()
	post := must.Get(d.feed.Submit(s.ctx, author, id))
	if !post.Pulled {
		fanOut := job{Job: timeline.NewJob(post), posted: s.second}
		d.queue = append(d.queue, fanOut)
	}
}

// work pushes the post at the head of the queue to one
// batch of followers.
func (s *matchNight) work(d *design) {
	s.show()
	j, before := d.queue[0], d.pushes()
	rest, done, err := d.feed.Step(s.ctx, j.Job)
	must.Do(err)
	j.Job, j.served = rest, j.served+d.pushes()-before
	switch {
	case done:
		d.queue = d.queue[1:]
	case s.on("inOrder"):
		d.queue[0] = j // everyone waits for this post
	default:
		d.queue = append(d.queue[1:], j) // posts take turns
	}
}

// readFirstPage opens the reader's feed. The page's Older
// is a cursor: the id of its last post.
func (s *matchNight) readFirstPage() {
	s.show()
	s.firstPage = s.home(s.hybrid, timeline.Query{Limit: pageSize})
}

// secondPages scrolls on in two ways. An offset counts from
// the top, which moves. A cursor stays with its post.
func (s *matchNight) secondPages() (offset, cursor []timeline.Post) {
	s.show()
	top := s.home(s.hybrid, timeline.Query{Limit: 2 * pageSize})
	next := s.home(s.hybrid, timeline.Query{
		Limit: pageSize, Before: s.firstPage.Older,
	})
	return top.Items[pageSize:], next.Items
}

func (s *matchNight) home(d *design, q timeline.Query) timeline.Page[timeline.Post] {
	return must.Get(d.feed.Home(s.ctx, lesson.Reader, q))
}

func (s *matchNight) story() []beat {
	busy := func() bool { return len(s.designs[0].queue) > 0 }
	return []beat{
		once("post", 0), once("post", 1), once("tick", 0), once("post", 0), once("tick", 0), once("post", 1),
		{Action{Do: "tick"}, busy},
	}
}

func (s *matchNight) handlers() map[string]handler {
	return map[string]handler{"post": {1, s.onPost}, "tick": {do: s.onTick}, "reload": {do: s.onReload}}
}

// maxQueue bounds a session's work, and the length of its story.
const maxQueue = 12

func (s *matchNight) onPost(a Action) {
	if len(s.designs[0].queue) == maxQueue {
		s.say(plain, "full", maxQueue)
		return
	}
	post := timeline.Post{ID: int64(len(s.posts) + 1), Author: lesson.Taosif + a.N}
	s.posts = append(s.posts, post)
	for _, d := range s.designs {
		s.submit(d, post.Author, post.ID)
	}
	s.say(plain, authorName(post.Author)+"Posts", s.followers[post.Author])
	if post.Author == lesson.Taosif {
		s.compareSecondPages()
	}
}

func (s *matchNight) onTick(Action) {
	s.second++
	for _, d := range s.designs {
		for budget := d.pushes() + s.settings["speed"]; len(d.queue) > 0 && d.pushes() < budget; {
			s.work(d)
		}
		d.lags = append(d.lags, s.lag(d))
	}
	push := s.designs[0]
	stuck := slices.IndexFunc(push.queue, func(j job) bool { return j.Author == lesson.Rumana && j.served == 0 })
	switch {
	case len(push.queue) == 0:
		s.say(good, "drained", push.pushes(), s.hybrid.pushes())
	case stuck > 0 && s.on("inOrder"):
		s.say(bad, "stuck", s.second, s.second-push.queue[stuck].posted)
	default:
		s.say(plain, "working", s.second, s.lag(push))
	}
}

func (s *matchNight) onReload(Action) {
	s.readFirstPage()
	s.say(plain, "reloaded")
	s.compareSecondPages()
}

func (s *matchNight) compareSecondPages() {
	if !s.recording {
		return // reading changes nothing, so only the last time matters
	}
	if offset, _ := s.secondPages(); offset[0].ID >= s.firstPage.Older {
		s.say(bad, "shifted")
	}
}

// lag returns the age in seconds of the oldest post in the queue.
func (s *matchNight) lag(d *design) (oldest int) {
	for _, j := range d.queue {
		oldest = max(oldest, s.second-j.posted)
	}
	return oldest
}

func (d *design) pushes() int64 { return d.feed.Stats().Pushes - d.oldPushes }

func authorName(author int64) string {
	switch author {
	case lesson.Taosif:
		return "taosif"
	case lesson.Rumana:
		return "rumana"
	}
	return "friend"
}

type feedView struct {
	Designs                   []designView
	First, ByOffset, ByCursor []postView
}

type designView struct {
	Name   string
	Queue  []jobView
	Lag    int
	Lags   []int
	Pushes int64
	// Lists is how many the reader's page merges, and Newest the latest posts of the match.
	Lists  int
	Newest []postView
}

type jobView struct {
	postView
	Served    int64
	Followers int
}

type postView struct {
	ID     int64
	Author string
	// Missing marks a post that has not reached the reader, and Misplaced one that is on
	// her second page although it is no older than her first.
	Missing, Misplaced bool
}

func viewOfPost(p timeline.Post) postView { return postView{ID: p.ID, Author: authorName(p.Author)} }

func (s *matchNight) view() any {
	page := func(posts []timeline.Post, below int64) (views []postView) {
		for _, p := range posts {
			views = append(views, postView{ID: p.ID, Author: authorName(p.Author), Misplaced: p.ID >= below})
		}
		return views
	}
	offset, cursor := s.secondPages()
	v := feedView{
		First: page(s.firstPage.Items, math.MaxInt64), ByOffset: page(offset, s.firstPage.Older), ByCursor: page(cursor, s.firstPage.Older),
	}
	for _, d := range s.designs {
		v.Designs = append(v.Designs, s.viewOfDesign(d))
	}
	return v
}

func (s *matchNight) viewOfDesign(d *design) designView {
	const newest = 5
	pulled := must.Get(d.posts.Pulled(s.ctx, slices.Collect(maps.Keys(s.followers))))
	v := designView{Name: d.name, Lag: s.lag(d), Lags: last(d.lags, 16), Pushes: d.pushes(), Lists: 1 + len(pulled)}
	for _, j := range d.queue {
		v.Queue = append(v.Queue, jobView{viewOfPost(j.Post), j.served, s.followers[j.Author]})
	}
	seen := s.home(d, timeline.Query{Limit: newest}).Items
	for _, p := range slices.Backward(last(s.posts, newest)) {
		post := viewOfPost(p)
		post.Missing = !slices.ContainsFunc(seen, func(q timeline.Post) bool { return q.ID == p.ID })
		v.Newest = append(v.Newest, post)
	}
	return v
}
