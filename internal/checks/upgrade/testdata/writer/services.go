package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

type object = map[string]any

// A service is a running example service with a new data folder.
type service struct {
	name, url, folder string
	process           *exec.Cmd
}

func start(name string, args ...string) *service {
	s := &service{name: name, folder: must(os.MkdirTemp("", name))}
	s.process = exec.Command(filepath.Join(binaries, name), append(args, "-addr", "127.0.0.1:0", "-data", s.folder)...)
	lines := bufio.NewScanner(must(s.process.StdoutPipe()))
	check(s.process.Start())
	for s.url == "" && lines.Scan() {
		_, s.url, _ = strings.Cut(lines.Text(), "listening on ")
	}
	return s
}

// crash kills the service, so that its folder keeps the write-ahead log and any work
// that was under way, and saves the folder.
func (s *service) crash(facts map[string]string) {
	check(s.process.Process.Kill())
	_ = s.process.Wait()
	saveJSON(s.name+".json", facts)
	saveFolder(s.name+".tar.gz", s.folder)
}

// call sends bytes as they are and any other body as JSON, and requires a status below 400.
func (s *service) call(token, method, path string, body any) (answer object) {
	data, isBytes := body.([]byte)
	if !isBytes && body != nil {
		data = must(json.Marshal(body))
	}
	request := must(http.NewRequest(method, s.url+strings.TrimPrefix(path, s.url), bytes.NewReader(data)))
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response := must(http.DefaultTransport.RoundTrip(request))
	defer response.Body.Close()
	text := must(io.ReadAll(response.Body))
	if response.StatusCode >= 400 {
		_ = s.process.Process.Kill()
		panic(fmt.Sprintf("%s %s: %s", method, path, text))
	}
	_ = json.Unmarshal(text, &answer) // some answers have no JSON
	return answer
}

func (s *service) post(token, path string, body any, field string) string {
	return s.call(token, "POST", path, body)[field].(string)
}

func (s *service) await(done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			_ = s.process.Process.Kill()
			panic(s.name + " did not finish its background work")
		}
	}
}

func writeShortener() {
	s := start("shortener")
	token := s.post("", "/api/v1/users", object{"email": "trisha@example.com"}, "token")
	link := s.post(token, "/api/v1/urls", object{"long_url": "https://example.com/link"}, "code")
	deleted := s.post(token, "/api/v1/urls", object{"long_url": "https://example.com/deleted"}, "code")
	s.call(token, "DELETE", "/api/v1/urls/"+deleted, nil)
	s.post(token, "/api/v1/urls", object{"long_url": "https://example.com/alias", "custom_alias": "hack26"}, "code")
	paste := s.post(token, "/api/v1/pastes", []byte("গাঁথুনি\n"), "code")
	for range 3 {
		s.call("", "GET", "/"+link, nil)
	}
	s.await(func() bool { return s.call(token, "GET", "/api/v1/urls/"+link+"/stats", nil)["total_clicks"] == 3.0 })
	s.crash(map[string]string{"token": token, "link": link, "deleted": deleted, "paste": paste})
}

func writeFeed() {
	s := start("feed")
	reader := s.post("", "/v1/users", object{"name": "trisha"}, "token")
	author := s.post("", "/v1/users", object{"name": "jamal"}, "token")
	s.call(reader, "PUT", "/v1/users/jamal/follow", nil)

	var photo bytes.Buffer
	check(png.Encode(&photo, image.NewGray(image.Rect(0, 0, 16, 16))))
	upload := s.call(author, "POST", "/v1/media/upload-url", object{"size": photo.Len()})
	s.call("", "PUT", upload["upload_url"].(string), photo.Bytes())
	first := s.post(author, "/v1/posts", object{"caption": "প্রথম", "media_ids": []any{upload["media_id"]}}, "post_id")
	second := s.post(author, "/v1/posts", object{"caption": "second"}, "post_id")
	s.await(func() bool {
		return strings.Contains(fmt.Sprint(s.call("", "GET", "/v1/posts/"+first, nil)), "/media/")
	})
	var cursor string
	s.await(func() bool {
		cursor, _ = s.call(reader, "GET", "/v1/feed?limit=1", nil)["next_cursor"].(string)
		return cursor != ""
	})
	s.call(reader, "PUT", "/v1/posts/"+first+"/like", nil)
	s.crash(map[string]string{"reader": reader, "author": author, "first": first, "second": second, "cursor": cursor})
}

func writeRides() {
	s := start("rides")
	rider := s.post("", "/v1/users", object{"name": "Trisha", "role": "rider"}, "token")
	driver := s.post("", "/v1/users", object{"name": "Jamal", "role": "driver", "car_no": "DHA-1234"}, "token")
	s.call(driver, "POST", "/v1/drivers/location", object{"lat": 23.794, "lng": 90.396, "ts": time.Now().Unix()})
	journey := object{
		"pickup":  object{"lat": banani.Lat, "lng": banani.Lng},
		"dropoff": object{"lat": gulshan.Lat, "lng": gulshan.Lng},
	}
	ride := func(steps ...string) (id string) {
		id = s.post(rider, "/v1/trips", journey, "trip_id")
		s.await(func() bool { return s.call(driver, "GET", "/v1/drivers/offer", nil)["trip_id"] == id })
		for _, step := range steps {
			s.call(driver, "POST", "/v1/trips/"+id+"/"+step, nil)
		}
		return id
	}
	completed := ride("accept", "arrive", "start", "complete")
	live := ride("accept", "arrive", "start")
	fare := fmt.Sprint(s.call(rider, "GET", "/v1/trips/"+live, nil)["fare"])
	s.crash(map[string]string{"rider": rider, "driver": driver, "completed": completed, "live": live, "fare": fare})
}
