package dev.penstock.runtime.source;

import dev.penstock.policy.read.PolicyFiles;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Follows the files of a path by polling, and says for how long each has stood still. */
final class FileChanges {
  static final long POLL_MILLIS = 700;

  private static final System.Logger LOG = System.getLogger(FileChanges.class.getName());
  private static final int MAX_FILES = 5000;
  private static final long RESTLESS_MILLIS = 2000;

  /** A file at the last poll, and for how long it has stood still or has changed at every poll. */
  record Seen(Path file, FileVersion version, long stillMillis, long movingMillis) {
    boolean isStill() {
      return stillMillis > 0;
    }

    /** A time in the future stays fresh, but a version that has stood for a tick is past it. */
    boolean mayChangeUnseen() {
      return version.isFresh() && stillMillis <= FileVersion.TICK_MILLIS + POLL_MILLIS;
    }
  }

  private final Path path;
  private SortedMap<Path, Seen> seen = new TreeMap<>();

  FileChanges(Path path) {
    this.path = path;
  }

  /**
   * The files in order of their names.
   *
   * @param known files to list even if they have been deleted
   * @param millis the time since the last poll
   */
  Collection<Seen> poll(Set<Path> known, long millis) throws IOException {
    Map<Path, Seen> last = seen;
    seen = new TreeMap<>();
    versions(known).forEach((file, now) -> seen.put(file, next(last.get(file), file, now, millis)));
    return seen.values();
  }

  boolean changedSincePoll(Set<Path> known) throws IOException {
    Map<Path, FileVersion> now = versions(known);
    return now.size() != seen.size()
        || seen.values().stream().anyMatch(last -> !last.version().equals(now.get(last.file())));
  }

  private Map<Path, FileVersion> versions(Set<Path> known) throws IOException {
    Map<Path, FileVersion> versions = new HashMap<>();
    known.forEach(file -> versions.put(file, FileVersion.DELETED));
    for (Path file : PolicyFiles.in(path, MAX_FILES)) {
      versions.put(file, FileVersion.of(file));
    }
    return versions;
  }

  private static Seen next(@Nullable Seen last, Path file, FileVersion now, long millis) {
    if (last == null) {
      return new Seen(file, now, 0, 0);
    }
    if (now.equals(last.version())) {
      return new Seen(file, now, last.stillMillis() + millis, 0);
    }
    long moving = last.movingMillis() + millis;
    if (last.movingMillis() < RESTLESS_MILLIS && moving >= RESTLESS_MILLIS) {
      LOG.log(Level.WARNING, file + ": keeps changing, and is not read until it stops");
    }
    return new Seen(file, now, 0, moving);
  }
}
