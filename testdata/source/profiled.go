// Writes go-cpu.pb.gz and go-heap.pb.gz, to have profiles that perfmill did not write.
package main

import (
	"log"
	"os"
	"runtime"
	"runtime/pprof"
	"sort"
	"strconv"
)

func label(number int) string { return strconv.Itoa(number * 7919 % 100003) }

func sortLabels() []string {
	var labels []string
	for number := range 100000 {
		labels = append(labels, label(number))
	}
	sort.Strings(labels)
	return labels
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func create(name string) *os.File {
	file, err := os.Create(name)
	check(err)
	return file
}

func main() {
	check(pprof.StartCPUProfile(create("go-cpu.pb.gz")))
	for range 20 {
		sortLabels()
	}
	pprof.StopCPUProfile()
	runtime.GC()
	check(pprof.WriteHeapProfile(create("go-heap.pb.gz")))
}
