package harness

func drawing(open openKeys) setUp {
	return func(int, func()) (job, error) {
		server := open(new(keyStore).reserve, 1000)
		return job{step: func(_, count int) error {
			var last string
			for range count {
				key, err := server.Next()
				if err != nil || key == last {
					return wrongf("Next gave %q and the error %v, after %q", key, err, last)
				}
				last = key
			}
			return nil
		}}, nil
	}
}
