package ordering

// heap is a binary heap whose items know their position, so that any of them
// can be moved or removed without a search.
type heap[T any] struct {
	items []T
	less  func(a, b T) bool
	// position points to the item's index plus one; zero is not in the heap.
	position func(T) *int
}

func (h *heap[T]) top() (item T, ok bool) {
	if len(h.items) == 0 {
		return item, false
	}
	return h.items[0], true
}

// put inserts item, or moves it after its key has changed.
func (h *heap[T]) put(item T) {
	at := h.position(item)
	if *at == 0 {
		h.items = append(h.items, item)
		*at = len(h.items)
	}
	h.settle(*at - 1)
}

// remove takes item out if it is in.
func (h *heap[T]) remove(item T) {
	at := h.position(item)
	if *at == 0 {
		return
	}
	i, last := *at-1, len(h.items)-1
	h.swap(i, last)
	clear(h.items[last:])
	h.items, *at = h.items[:last], 0
	if i < last {
		h.settle(i)
	}
}

func (h *heap[T]) settle(i int) {
	for i > 0 && h.less(h.items[i], h.items[(i-1)/2]) {
		h.swap(i, (i-1)/2)
		i = (i - 1) / 2
	}
	for child := 2*i + 1; child < len(h.items); i, child = child, 2*child+1 {
		if child+1 < len(h.items) && h.less(h.items[child+1], h.items[child]) {
			child++
		}
		if !h.less(h.items[child], h.items[i]) {
			return
		}
		h.swap(i, child)
	}
}

func (h *heap[T]) swap(i, j int) {
	h.items[i], h.items[j] = h.items[j], h.items[i]
	*h.position(h.items[i]), *h.position(h.items[j]) = i+1, j+1
}

// queue is first in, first out, and reuses its memory once it has run empty.
type queue[T any] struct {
	items []T
	head  int
}

func (q *queue[T]) push(item T) { q.items = append(q.items, item) }

func (q *queue[T]) front() (item T, ok bool) {
	if q.head == len(q.items) {
		return item, false
	}
	return q.items[q.head], true
}

func (q *queue[T]) pop() {
	q.head++
	if q.head == len(q.items) {
		clear(q.items)
		q.items, q.head = q.items[:0], 0
	}
}
