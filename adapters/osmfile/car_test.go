package osmfile_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/osmfile"
)

// kmh loads one way tagged "k=v,k=v" and returns the speeds of a car that drives at the limit.
func kmh(t *testing.T, list string) (forward, backward float64) {
	t.Helper()
	atTheLimit := osmfile.Car()
	atTheLimit.LimitShare = 1
	return kmhOf(t, atTheLimit, list)
}

func kmhOf(t *testing.T, profile *osmfile.Profile, list string) (forward, backward float64) {
	t.Helper()
	tags := map[string]string{"highway": "residential"}
	for tag := range strings.SplitSeq(list, ",") {
		k, v, _ := strings.Cut(tag, "=")
		tags[k] = v
	}
	encoded, err := json.Marshal(tags)
	require.NoError(t, err)
	const file = `{"elements":[{"type":"way","id":1,"geometry":[{"lat":0,"lon":0},{"lat":0,"lon":0.001}],"tags":%s}]}`
	ways, err := readFor(t, profile, fmt.Sprintf(file, encoded))
	if errors.Is(err, osmfile.ErrNoRoads) {
		return 0, 0
	}
	require.NoError(t, err)
	return ways[0].Forward * 3.6, ways[len(ways)-1].Backward * 3.6
}

var carRules = map[string][2]float64{
	"highway=primary":                               {60, 60},
	"highway=footway":                               {},
	"highway=footway,access=yes":                    {},
	"highway=pedestrian,motorcar=yes":               {10, 10},
	"highway=track":                                 {},
	"highway=track,motor_vehicle=yes":               {15, 15},
	"highway=construction,motorcar=yes":             {},
	"highway=service,area=yes":                      {},
	"service=emergency_access":                      {},
	"access=private":                                {25, 25},
	"highway=footway,motor_vehicle=private":         {},
	"construction=yes":                              {},
	"construction=minor":                            {25, 25},
	"seasonal=winter":                               {},
	"seasonal=no":                                   {25, 25},
	"hov=designated":                                {},
	"access=psv":                                    {},
	"surface=gravel,maxspeed=90":                    {35, 35},
	"surface=gravel":                                {25, 25},
	"smoothness=horrible":                           {},
	"maxheight=1.8":                                 {},
	"maxheight=1.9 m":                               {25, 25},
	"maxheight=default":                             {25, 25},
	`maxheight=6'0"`:                                {},
	`maxheight=6'7"`:                                {25, 25},
	"maxwidth:physical=150 cm":                      {},
	"width=1.5":                                     {},
	"maxlength=4":                                   {},
	"maxweight=1500 kg":                             {},
	"maxweight=3 st":                                {25, 25},
	"access:conditional=no @ (Nov-Apr)":             {},
	"access=no,access:conditional=yes @ (May-Oct)":  {},
	"access:conditional=no @ Su,motorcar=yes":       {25, 25},
	"vehicle:conditional=yes @ (Mo; Tu); no @ Su":   {},
	"vehicle:conditional=no @ (weight>7.5)":         {25, 25},
	"vehicle:conditional=no @ (Su AND length>=4.9)": {},
	"vehicle:forward:conditional=no @ Su":           {0, 25},
	"oneway:conditional=-1 @ (07:00-09:00)":         {0, 25},
	"oneway=yes,oneway:conditional=no @ Su":         {25, 0},
	"maxweight:conditional=1 @ wet":                 {},
	"highway=,route=ferry":                          {},
	"highway=,route=ferry,access=yes":               {},
	"highway=,route=ferry,motorcar=yes":             {15, 15},
	"highway=,route=ferry,ferry=primary":            {15, 15},
	"highway=,route=shuttle_train":                  {50, 50},
	"access=destination":                            {25, 25},
	"access=no,motorcar=yes":                        {25, 25},
	"access=no,motorcar=unknown":                    {},
	"access=yes,vehicle=no":                         {},
	"vehicle=no,motor_vehicle=permissive":           {25, 25},
	"motor_vehicle=yes,motorcar=no":                 {},
	"motor_vehicle=agricultural;forestry":           {},
	"motor_vehicle=delivery; destination":           {25, 25},
	"motor_vehicle:backward=no":                     {25, 0},
	"oneway=yes":                                    {25, 0},
	"oneway=1":                                      {25, 0},
	"oneway=-1":                                     {0, 25},
	"oneway=reversible":                             {},
	"oneway=alternating":                            {25, 25},
	"oneway=yes,oneway:bicycle=no":                  {25, 0},
	"oneway=yes,oneway:motor_vehicle=no":            {25, 25},
	"junction=roundabout":                           {25, 0},
	"junction=roundabout,oneway=no":                 {25, 25},
	"highway=motorway":                              {95, 0},
	"highway=motorway_link":                         {50, 50},
	"maxspeed=50":                                   {50, 50},
	"maxspeed=50 km/h":                              {50, 50},
	"maxspeed=30 mph":                               {48.28, 48.28},
	"maxspeed=30mph":                                {48.28, 48.28},
	"maxspeed=10 knots":                             {18.52, 18.52},
	"maxspeed=60;40":                                {40, 40},
	"maxspeed=none":                                 {130, 130},
	"maxspeed=walk":                                 {6, 6},
	"maxspeed=RU:urban":                             {60, 60},
	"maxspeed=RO:urban":                             {50, 50},
	"maxspeed=DE:zone30":                            {30, 30},
	"maxspeed=DE:zone:20":                           {20, 20},
	"maxspeed=GB:zone20":                            {32.19, 32.19},
	"maxspeed=GB:nsl_single":                        {96.56, 96.56},
	"maxspeed=signals":                              {25, 25},
	"maxspeed=0":                                    {25, 25},
	"maxspeed=DE:nan":                               {25, 25},
	"maxspeed=80,maxspeed:backward=60":              {80, 60},
	"maxspeed:forward=40,maxspeed:hgv=10":           {40, 25},
	"oneway=-1,maxspeed:backward=30 knots":          {0, 55.56},
}

func TestCarRules(t *testing.T) {
	for tags, want := range carRules {
		forward, backward := kmh(t, tags)
		assert.InDeltaSlice(t, want[:], []float64{forward, backward}, 0.01, tags)
	}
}

func FuzzTags(f *testing.F) {
	for tags := range carRules {
		f.Add(tags)
	}
	f.Fuzz(func(t *testing.T, tags string) {
		forward, backward := kmh(t, tags)
		for _, speed := range []float64{forward, backward} {
			require.True(t, speed == 0 || speed > 0.003 && speed < 300.01, "%v km/h", speed)
		}
	})
}
