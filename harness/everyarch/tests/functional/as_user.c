/* Runs a shell command as the user 4321, with no capability. BusyBox's unshare can map only root. */
#define _GNU_SOURCE
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

static int put(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    return file && fputs(text, file) >= 0 && fclose(file) == 0;
}

int main(int count, char **words) {
    if (count == 2 && unshare(CLONE_NEWUSER) == 0 && put("/proc/self/setgroups", "deny") &&
        put("/proc/self/uid_map", "4321 0 1") && put("/proc/self/gid_map", "4321 0 1"))
        execl("/bin/sh", "sh", "-c", words[1], (char *)NULL);
    perror("as_user");
    return 1;
}
