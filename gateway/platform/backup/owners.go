package backup

import (
	"fmt"
	"io/fs"
	"os/user"
	"strconv"
	"strings"

	"roomgate/gateway/platform/disk"
)

// owners are those that restored files get. A backup keeps none, as another machine has others.
type owners struct {
	// state is whom the daemon runs as. It may read the configuration through its group.
	state, config disk.Owner
	// service is the name of that user, if it is the package's.
	service string
}

// ownersFor goes by the folders as they are. Where the package's is root's, its service has yet to start.
func (p Program) ownersFor(at Places) owners {
	o := owners{state: disk.OwnerOf(at.StateDir), config: disk.OwnerOf(at.configDir())}
	account, err := user.Lookup("_" + p.Name)
	if err != nil {
		return o
	}
	var service disk.Owner
	service.User, _ = strconv.Atoi(account.Uid) // They are numbers on Linux.
	service.Group, _ = strconv.Atoi(account.Gid)
	packaged := at.Config == p.Packaged.Config || at.StateDir == p.Packaged.StateDir
	if o.state.User == service.User || packaged && (o.state.User == 0 || !disk.Exists(at.StateDir) || at.StateDir == p.Packaged.StateDir) {
		o.state, o.service = service, account.Username
	}
	return o
}

// ofConfig needs no LoadCredential= for a secret, since a new machine has none.
func (o owners) ofConfig(private bool) (disk.Owner, fs.FileMode) {
	switch {
	case !private:
		return o.config, 0o644
	case o.state.User == o.config.User || o.state.User == 0:
		return o.config, 0o600
	}
	return disk.Owner{User: o.config.User, Group: o.state.Group}, 0o640
}

func (o owners) advice() string {
	if o.service == "" {
		return ""
	}
	return fmt.Sprintf(", as with `sudo install -D -m 640 -g %s FROM TO`", o.service)
}

// installCommand copies a file as root so that the service can read it, which cp would not.
func (o owners) installCommand(from, to string, private bool) string {
	quote := func(path string) string { return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'" }
	flags := "-m 644"
	if owner, mode := o.ofConfig(private); private {
		flags = fmt.Sprintf("-m %o -o %d -g %d", uint32(mode), owner.User, owner.Group)
	}
	return fmt.Sprintf("sudo install -D %s %s %s", flags, quote(from), quote(to))
}
