// A FUSE file system over a folder that behaves as a Mac's disk does by default: it keeps the letter case of a name, and
// finds the name in any case. Usage: caseless-fs <mount point>, run in the folder that holds the files.
#define FUSE_USE_VERSION 31
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fuse.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct fuse_file_info File;

// Respells the last name of `path` as its folder has it, if it has.
static void respell(char *path) {
  struct stat unused;
  if (lstat(path, &unused) == 0) return;
  char *slash = strrchr(path, '/');
  *slash = '\0';
  DIR *folder = opendir(path);
  *slash = '/';
  if (!folder) return;
  for (struct dirent *entry; (entry = readdir(folder));)
    if (strcasecmp(entry->d_name, slash + 1) == 0) strcpy(slash + 1, entry->d_name);
  closedir(folder);
}

// The path in the folder below. The answer lasts for two calls, and the file system has one thread.
static char *stored(const char *path) {
  static char answers[2][PATH_MAX];
  static int turn;
  char *answer = answers[turn ^= 1];
  strcpy(answer, ".");
  while (*path) {
    size_t length = 1 + strcspn(path + 1, "/");
    strncat(answer, path, length);
    respell(answer);
    path += length;
  }
  return answer;
}

static int outcome(ssize_t result) { return result < 0 ? -errno : result; }

static void *on_init(struct fuse_conn_info *connection, struct fuse_config *config) {
  // The kernel takes two spellings for two files, so it must remember nothing of either.
  config->entry_timeout = config->attr_timeout = config->negative_timeout = 0;
  config->use_ino = config->hard_remove = 1;
  return NULL;
}

static int on_readdir(const char *path, void *out, fuse_fill_dir_t add, off_t at, File *file, enum fuse_readdir_flags flags) {
  DIR *folder = opendir(stored(path));
  if (!folder) return -errno;
  for (struct dirent *entry; (entry = readdir(folder));)
    add(out, entry->d_name, &(struct stat){.st_ino = entry->d_ino, .st_mode = DTTOIF(entry->d_type)}, 0, 0);
  return closedir(folder);
}

static int on_rename(const char *from, const char *to, unsigned flags) {
  if (flags) return -EINVAL;
  char *old = stored(from), *new = stored(to);
  // A rename to another case of the same name takes the new spelling.
  if (strcmp(old, new) == 0) strcpy(strrchr(new, '/'), strrchr(to, '/'));
  return outcome(rename(old, new));
}

static int on_readlink(const char *path, char *target, size_t size) {
  memset(target, 0, size);
  return readlink(stored(path), target, size - 1) < 0 ? -errno : 0;
}

static int on_create(const char *path, mode_t mode, File *file) {
  int descriptor = open(stored(path), file->flags, mode);
  file->fh = descriptor;
  return descriptor < 0 ? -errno : 0;
}

static int on_open(const char *path, File *file) { return on_create(path, 0, file); }
static int on_release(const char *path, File *file) { return outcome(close(file->fh)); }
static int on_read(const char *path, char *bytes, size_t size, off_t at, File *file) { return outcome(pread(file->fh, bytes, size, at)); }
static int on_write(const char *path, const char *bytes, size_t size, off_t at, File *file) { return outcome(pwrite(file->fh, bytes, size, at)); }
static int on_getattr(const char *path, struct stat *stats, File *file) { return outcome(file ? fstat(file->fh, stats) : lstat(stored(path), stats)); }
static int on_truncate(const char *path, off_t size, File *file) { return outcome(file ? ftruncate(file->fh, size) : truncate(stored(path), size)); }
static int on_utimens(const char *path, const struct timespec times[2], File *file) { return outcome(utimensat(AT_FDCWD, stored(path), times, AT_SYMLINK_NOFOLLOW)); }
static int on_chmod(const char *path, mode_t mode, File *file) { return outcome(chmod(stored(path), mode)); }
static int on_mknod(const char *path, mode_t mode, dev_t device) { return outcome(mknod(stored(path), mode, device)); }
static int on_mkdir(const char *path, mode_t mode) { return outcome(mkdir(stored(path), mode)); }
static int on_rmdir(const char *path) { return outcome(rmdir(stored(path))); }
static int on_unlink(const char *path) { return outcome(unlink(stored(path))); }
static int on_symlink(const char *target, const char *path) { return outcome(symlink(target, stored(path))); }
static int on_link(const char *from, const char *to) { return outcome(link(stored(from), stored(to))); }

int main(int count, char **args) {
  struct fuse_operations operations = {
      .init = on_init,       .readdir = on_readdir, .rename = on_rename,   .readlink = on_readlink, .create = on_create,
      .open = on_open,       .release = on_release, .read = on_read,       .write = on_write,       .getattr = on_getattr,
      .truncate = on_truncate, .utimens = on_utimens, .chmod = on_chmod,   .mknod = on_mknod,       .mkdir = on_mkdir,
      .rmdir = on_rmdir,     .unlink = on_unlink,   .symlink = on_symlink, .link = on_link,
  };
  struct fuse *fuse = fuse_new(&(struct fuse_args)FUSE_ARGS_INIT(1, args), &operations, sizeof operations, NULL);
  if (count != 2 || !fuse || fuse_mount(fuse, args[1]) != 0) return 1;
  umask(0);
  puts("mounted");
  fflush(stdout);
  return fuse_loop(fuse);
}
