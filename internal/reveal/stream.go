package reveal

import (
	"bytes"
	"io"
)

const (
	// MaxSpan is how many bytes of a stream one match may be spread over.
	MaxSpan = 64 << 10
	// BlockSize is how much of a stream is searched at once.
	BlockSize = 512 << 10
	// lookBack is how much of the block before is kept as context.
	lookBack = 16 << 10
)

// A Block is one part of a stream, Data[From:To], with some of the stream on
// either side. A match belongs to the block in whose own part it starts.
type Block struct {
	Data     []byte
	From, To int
	// Offset is where Data begins in the stream.
	Offset int64
}

// Blocks cuts a stream into blocks, at places that do not depend on how its
// reader delivers it. What visit changes in Data is still there in the next block.
func Blocks(r io.Reader, visit func(Block) error) error {
	var buffer bytes.Buffer
	var block Block
	for {
		wanted := int64(block.From + BlockSize + MaxSpan - buffer.Len())
		n, err := buffer.ReadFrom(io.LimitReader(r, wanted))
		if err != nil {
			return err
		}
		block.Data = buffer.Bytes()
		if n < wanted {
			block.To = len(block.Data)
			return visit(block)
		}
		block.To = block.From + BlockSize
		if err := visit(block); err != nil {
			return err
		}
		done := block.To - lookBack
		buffer.Truncate(copy(block.Data, block.Data[done:]))
		block.From = lookBack
		block.Offset += int64(done)
	}
}

// A Follower searches a live stream as it arrives, in constant memory. To keep
// up with it, it decodes only where sampling notices a needle. So it misses one
// that is in pieces of under 12 characters throughout, or in streamed events.
type Follower struct {
	finder *Finder
	// recent ends with the latest bytes, and begins at offset in the stream.
	recent []byte
	offset int64
	// resume is where in recent the next search starts.
	resume int
}

// Follow starts the search of one stream.
func (f *Finder) Follow() *Follower { return &Follower{finder: f} }

// Next takes the stream's next bytes. If they complete a needle, it returns where in the stream that began.
func (f *Follower) Next(data []byte) (offset int64, found bool) {
	// undecided is how near the end a piece can be too short to be noticed yet.
	const step, undecided = 32 << 10, 32
	reach := f.finder.reach
	for len(data) > 0 {
		if done := f.resume - reach; done > reach {
			f.recent = f.recent[:copy(f.recent, f.recent[done:])]
			f.offset += int64(done)
			f.resume -= done
		}
		n := min(step, len(data))
		f.recent = append(f.recent, data[:n]...)
		data = data[n:]

		var pieces []int
		matches := f.finder.search(f.recent, func(s *search, v *view) {
			pieces = s.sample(v, f.resume)
			s.decodeAround(v, pieces, reach)
		})
		if len(matches) > 0 {
			return f.offset + int64(matches[0].Start), true
		}
		f.resume = max(0, len(f.recent)-undecided)
		for _, at := range pieces {
			if len(f.recent)-at < reach {
				f.resume = min(f.resume, at) // the rest of it may yet come
			}
		}
	}
	return 0, false
}
