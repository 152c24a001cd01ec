package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"math"
	"math/rand/v2"
	"os"
	"time"

	"github.com/gathuni/gathuni/examples/services/internal/accounts"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/timeline"
)

const (
	demoCelebrity = 20 // the threshold with -demo, which only the star passes
	demoUsers     = 24
	demoPosts     = 72
)

// The demo's first users have parts to play.
const (
	demoReader = iota
	demoStar
	demoShop
)

var demoCaptions = []string{
	"Evening on the river.",
	"নদীর ধারে বিকেল।",
	"Match night. Who is watching?",
	"আজ খুব বৃষ্টি, এক কাপ চা হলে ভালো হতো।",
	"The hills, on the way home.",
	"Finished the last chapter at two in the morning.",
	"ভোরের আলোয় পাহাড়।",
}

// fillDemo gives an empty store a small town of users, a celebrity, a sponsor, and
// a day of posts and likes. Every name and caption says that it is generated.
func (s *service) fillDemo(ctx context.Context) error {
	if empty, err := s.app.Accounts.Empty(ctx); err != nil || !empty {
		return err
	}
	names := []string{demoReader: "generated-reader", demoStar: "generated-star", demoShop: "generated-shop"}
	for len(names) < demoUsers {
		names = append(names, fmt.Sprint("generated-", len(names)))
	}
	users := make([]accounts.Credentials, len(names))
	for i, name := range names {
		var err error
		users[i], err = s.app.Accounts.Create(ctx, accounts.Signup{Name: name, Unique: true})
		if _, taken := errors.AsType[*web.Problem](err); taken { // another instance is filling it
			return nil
		}
		if err != nil {
			return err
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	err := s.follows.Import(ctx, func(yield func(user, author int64) bool) {
		for i, user := range users {
			for j, author := range users {
				follows := j == demoStar || j != demoShop && (random.IntN(4) == 0 || i == demoReader && j%3 != 0)
				if follows && !yield(user.UserID, author.UserID) {
					return
				}
			}
		}
	})
	if err != nil {
		return err
	}
	for i := range demoPosts {
		if err := s.addDemoPost(ctx, random, names, users, i); err != nil {
			return err
		}
	}
	// Only its hash is stored, so this is the one chance to show the token.
	fmt.Fprintf(os.Stderr, "Generated demo data. To see it at %s, sign in with the token %s\n", s.app.URL, users[demoReader].Token)
	return nil
}

func (s *service) addDemoPost(ctx context.Context, random *rand.Rand, names []string, users []accounts.Credentials, i int) error {
	author, caption, likes := demoShop+1+random.IntN(demoUsers-demoShop-1), demoCaptions[i%len(demoCaptions)], random.IntN(5)
	switch {
	case i%6 == 5:
		author, likes = demoStar, 8+random.IntN(12)
	case i%24 == 0:
		author, caption = demoShop, fmt.Sprintf("Offer %d from a shop that does not exist.", 1+i/24)
	}
	id, d := users[author].UserID, draft{Caption: caption + " (Generated)"}
	if author <= demoShop || i%5 == 4 {
		photo, err := demoPhoto(random)
		if err != nil {
			return err
		}
		upload, err := s.media.Add(ctx, id, photo)
		if err != nil {
			return err
		}
		d.MediaIDs = []string{upload}
	}
	made, err := s.publish(ctx, accounts.Account{ID: id, Name: names[author]}, d, "", time.Now().Add(time.Duration(i-demoPosts)*17*time.Minute))
	if err != nil {
		return err
	}
	var given []like
	for _, fan := range random.Perm(demoUsers)[:likes] {
		given = append(given, like{timeline.Post{ID: made.ID, Author: id}, users[fan].UserID, true})
	}
	if err := s.writeLikes(ctx, given); err != nil {
		return err
	}
	if author == demoShop {
		return s.setSponsored(ctx, made.ID, true)
	}
	return nil
}

// demoPhoto draws a sun behind three ranges of hills.
func demoPhoto(random *rand.Rand) ([]byte, error) {
	const width, height = 720, 480
	palettes := [][2]color.RGBA{ // the sky's glow, and the nearest hills
		{{255, 190, 120, 255}, {70, 35, 80, 255}},
		{{200, 235, 225, 255}, {15, 80, 70, 255}},
		{{255, 205, 205, 255}, {40, 55, 115, 255}},
		{{250, 230, 160, 255}, {130, 55, 35, 255}},
	}
	p := palettes[random.IntN(len(palettes))]
	shade := func(dark float64) color.RGBA {
		mix := func(a, b uint8) uint8 { return uint8(float64(a)*(1-dark) + float64(b)*dark) }
		return color.RGBA{mix(p[0].R, p[1].R), mix(p[0].G, p[1].G), mix(p[0].B, p[1].B), 255}
	}
	sun, phase := image.Pt(100+random.IntN(width-200), 110+random.IntN(110)), 100*random.Float64()
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	for x := range width {
		for y := range height {
			c := shade(0.4 * float64(max(260-y, 0)) / 260)
			if d := image.Pt(x, y).Sub(sun); d.X*d.X+d.Y*d.Y < 48*48 {
				c = color.RGBA{255, 250, 235, 255}
			}
			picture.SetRGBA(x, y, c)
		}
		for hill := 1.0; hill <= 3; hill++ {
			along := float64(x)/(70+25*hill) + phase*hill
			for y := int(210 + 62*hill + 26*math.Sin(along) + 9*math.Sin(2.7*along)); y < height; y++ {
				picture.SetRGBA(x, y, shade(hill/3))
			}
		}
	}
	var file bytes.Buffer
	err := jpeg.Encode(&file, picture, &jpeg.Options{Quality: 90})
	return file.Bytes(), err
}
