// go-zookeeper's lock behind the line protocol of interop.c.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/samuel/go-zookeeper/zk"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	connection, _, err := zk.Connect([]string{os.Args[1]}, 30*time.Second, zk.WithLogInfo(false))
	check(err)
	defer connection.Close()
	var lock *zk.Lock
	for input := bufio.NewScanner(os.Stdin); input.Scan(); fmt.Println() {
		words := strings.Fields(input.Text())
		if words[0] == "release" {
			check(lock.Unlock())
		} else {
			lock = zk.NewLock(connection, words[1], zk.WorldACL(zk.PermAll))
			check(lock.Lock())
		}
	}
}
