package cluster

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"flagrant/internal/results"
)

// pieceBytes is the most evidence that is in memory, or in one row, at a time.
const pieceBytes = 1 << 20

// send stores a finished trial. The record goes last, since it marks the trial as finished.
func (q *Queue) send(ctx context.Context, job int64, dir string, trial results.Trial) error {
	pieces := &pieceWriter{store: func(number int, data []byte) error {
		return q.exec(ctx, `insert into flagrant.pieces
			select job, $2, $3 from flagrant.trials where job = $1 on conflict do nothing`, job, number, data)
	}}
	buffer := bufio.NewWriterSize(pieces, pieceBytes)
	for _, f := range trial.Evidence {
		file, err := os.Open(filepath.Join(dir, f.Path))
		if err != nil {
			return err
		}
		_, err = io.CopyN(buffer, file, f.Size)
		file.Close()
		if err != nil {
			return err
		}
	}
	if err := buffer.Flush(); err != nil {
		return err
	}
	record, err := json.Marshal(trial)
	if err != nil {
		return err
	}
	return q.exec(ctx, `update flagrant.trials set record = $2 where job = $1 and record is null`, job, record)
}

// A pieceWriter stores each write as the next piece.
type pieceWriter struct {
	store func(number int, data []byte) error
	next  int
}

func (w *pieceWriter) Write(data []byte) (int, error) {
	err := w.store(w.next, data)
	w.next++
	return len(data), err
}
