package dev.penstock.runtime.pool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.penstock.engine.pool.Hold;
import dev.penstock.engine.pool.HoldId;
import dev.penstock.engine.pool.LedgerStorage.Changes;
import dev.penstock.engine.pool.LedgerStorage.Contents;
import dev.penstock.policy.LimitId;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.zip.CRC32C;
import org.h2.mvstore.MVMap;
import org.h2.mvstore.MVStore;
import org.h2.mvstore.type.StringDataType;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StateFolderTest {
  private static final LimitId POOL = new LimitId("pipeline", "originals");

  @TempDir Path folder;
  @TempDir Path copy;

  private final Map<HoldId, Hold> expected = new HashMap<>();
  private final Random random = new Random(1);
  private Path ledger;

  @BeforeEach
  void locate() {
    ledger = folder.resolve(StateFolder.LEDGER);
  }

  @Test
  void keepsHoldsAndPauses() throws IOException {
    List<Hold> holds =
        List.of(
            new Hold(new HoldId(POOL, "a/b c"), 1, null),
            new Hold(new HoldId(POOL, "A/b c"), 2, Instant.parse("2027-01-02T03:04:05.678Z")),
            new Hold(new HoldId(POOL, "標本/🦋/"), Hold.MAX_SIZE, null));
    StateFolder state = open(folder);
    state.commit(new Changes(holds, List.of()), Set.of(POOL));
    leave(state);

    Contents contents = read(folder);
    assertThat(contents.holds()).containsExactlyInAnyOrderElementsOf(holds);
    assertThat(contents.paused()).containsExactly(POOL);
  }

  /** A copy of the files between two commits is what kill -9 leaves. */
  @Test
  void isWholeAfterEveryCommitAndStaysSmall() throws IOException {
    StateFolder state = open(folder);
    for (int commit = 0; commit < 400; commit++) {
      commitAtRandom(state);
      for (String file : List.of(StateFolder.LEDGER, StateFolder.MARKER)) {
        Files.copy(folder.resolve(file), copy.resolve(file), StandardCopyOption.REPLACE_EXISTING);
      }
      assertThat(Set.copyOf(read(copy).holds())).isEqualTo(Set.copyOf(expected.values()));
      if (random.nextInt(50) == 0) {
        leave(state);
        state = open(folder);
      }
    }
    leave(state);

    assertThat(Files.size(ledger)).isLessThan(1 << 20);
  }

  @Test
  void checkpointsKeepHoldsAndPausesAndBoundTheFile() throws IOException {
    StateFolder state = open(folder);
    for (int commit = 0; commit < 150; commit++) {
      List<Hold> written = new ArrayList<>();
      for (int i = 0; i < 500; i++) {
        var id = new HoldId(POOL, "-/+ ".repeat(40) + (commit * 500 + i));
        written.add(new Hold(id, commit, null));
      }
      List<HoldId> removed = expected.keySet().stream().limit(490).toList();
      state.commit(new Changes(written, removed), Set.of(POOL));
      removed.forEach(expected::remove);
      written.forEach(hold -> expected.put(hold.id(), hold));
      if (commit % 45 == 44) {
        leave(state);
        state = open(folder);
      }
    }
    leave(state);

    assertThat(Set.copyOf(read(folder).holds())).isEqualTo(Set.copyOf(expected.values()));
    assertThat(read(folder).paused()).containsExactly(POOL);
    assertThat(Files.size(ledger)).isLessThan(16 << 20);
  }

  @Test
  void opensFormatOne() throws IOException {
    Map<String, String> entries =
        Map.of(
            "format", "1",
            "commits", "2",
            "hold/0000000000000007", "pipeline/originals/5//a/b",
            "paused/pipeline/originals", "");
    long checksum = 0;
    for (Map.Entry<String, String> entry : entries.entrySet()) {
      var crc = new CRC32C();
      crc.update((entry.getKey() + "\n" + entry.getValue()).getBytes(StandardCharsets.UTF_8));
      checksum += crc.getValue();
    }
    overwrite(entries);
    overwrite(Map.of("checksum", Long.toString(checksum)));
    var older = new Hold(new HoldId(POOL, "a/b"), 5, null);
    var newer = new Hold(new HoldId(POOL, "c"), 6, null);

    assertThat(read(folder)).isEqualTo(new Contents(List.of(older), Set.of(POOL)));
    StateFolder state = open(folder);
    state.commit(new Changes(List.of(newer), List.of()), Set.of());
    leave(state);
    assertThat(read(folder)).isEqualTo(new Contents(List.of(older, newer), Set.of()));
  }

  @Test
  void aCutOrAChangedByteIsReportedUnlessItLosesNothing() throws IOException {
    byte[] whole = history();
    int reported = 0;
    for (int at = 0; at < whole.length; at += 211) {
      byte[] flipped = whole.clone();
      flipped[at] ^= 1;
      for (byte[] damaged : List.of(Arrays.copyOf(whole, at), flipped)) {
        Files.write(ledger, damaged);
        try {
          StateFolder.claim(folder).release();
        } catch (IOException e) {
          assertThat(e).hasMessageStartingWith(ledger + ": is damaged");
          assertThat(Files.readAllBytes(ledger)).isEqualTo(damaged);
          reported++;
          continue;
        }
        assertThat(Set.copyOf(read(folder).holds())).isEqualTo(Set.copyOf(expected.values()));
      }
    }
    assertThat(reported).isGreaterThan(50);
  }

  @Test
  void aMissingEmptyOrForeignFileIsNotReplaced() throws IOException {
    history();
    Files.delete(ledger);
    assertRefused("missing or empty");
    assertThat(ledger).doesNotExist();

    Files.delete(folder.resolve(StateFolder.MARKER));
    Files.createFile(ledger);
    assertRefused("missing or empty");

    Files.writeString(ledger, "not a ledger\n".repeat(1000));
    assertRefused("is damaged");
  }

  @Test
  void anOlderCopyIsUsedOnlyOnceTheMarkerIsDeleted() throws IOException {
    byte[] older = history();
    Set<Hold> olderHolds = Set.copyOf(expected.values());
    history();
    Files.write(ledger, older);

    assertRefused("it has 21 of the 41 commits");
    Files.delete(folder.resolve(StateFolder.MARKER));
    assertThat(Set.copyOf(read(folder).holds())).isEqualTo(olderHolds);
  }

  @Test
  void aDamagedMarkerOrALaterFormatIsNamed() throws IOException {
    history();
    overwrite(Map.of("format", "3"));
    assertRefused("it has format 3, and this release reads up to 2");

    Files.writeString(folder.resolve(StateFolder.MARKER), "0000");
    assertRefused(StateFolder.MARKER + ": is damaged");
  }

  @Test
  void aFileIsNoFolder() throws IOException {
    Path file = Files.createFile(folder.resolve("notes.txt"));
    assertThatIOException().isThrownBy(() -> open(file)).withMessageEndingWith(": it is a file");
  }

  @Test
  void oneEnforcerHasTheFolderAtATime() throws IOException {
    StateFolder first = open(folder);
    assertRefused("in use by another enforcer");
    leave(first);
  }

  /** Closing any handle of a file drops all the locks that the process has on it. */
  @Test
  void aSecondClaimInThisProcessDoesNotUnlockTheFolderForOthers() throws Exception {
    StateFolder first = open(folder);
    assertRefused("in use by another enforcer");

    Process other =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                Claimant.class.getName(),
                folder.toString())
            .redirectErrorStream(true)
            .start();

    assertThat(other.getInputStream())
        .asString(StandardCharsets.UTF_8)
        .contains("in use by another enforcer");
    leave(first);
  }

  static final class Claimant {
    public static void main(String[] args) throws IOException {
      StateFolder.claim(Path.of(args[0])).release();
    }
  }

  private void overwrite(Map<String, String> entries) {
    var texts = new MVMap.Builder<String, String>();
    texts.keyType(StringDataType.INSTANCE).valueType(StringDataType.INSTANCE);
    try (MVStore store = MVStore.open(ledger.toString())) {
      store.openMap("ledger", texts).putAll(entries);
    }
  }

  private byte[] history() throws IOException {
    StateFolder state = open(folder);
    for (int commit = 0; commit < 20; commit++) {
      commitAtRandom(state);
    }
    leave(state);
    return Files.readAllBytes(ledger);
  }

  private void commitAtRandom(StateFolder state) throws IOException {
    List<HoldId> ids =
        random.ints(0, 300).distinct().limit(8).mapToObj(n -> new HoldId(POOL, "a" + n)).toList();
    List<Hold> written =
        ids.subList(0, 5).stream().map(id -> new Hold(id, random.nextInt(1000), null)).toList();
    state.commit(new Changes(written, ids.subList(5, 8)), Set.of());
    ids.forEach(expected::remove);
    written.forEach(hold -> expected.put(hold.id(), hold));
  }

  private void assertRefused(String cause) {
    assertThatIOException().isThrownBy(() -> open(folder)).withMessageContaining(cause);
  }

  private static StateFolder open(Path folder) throws IOException {
    StateFolder state = StateFolder.claim(folder);
    state.open(() -> {});
    return state;
  }

  private static Contents read(Path folder) throws IOException {
    StateFolder state = StateFolder.claim(folder);
    Contents contents = state.open(() -> {});
    leave(state);
    return contents;
  }

  private static void leave(StateFolder state) throws IOException {
    state.close();
    state.release();
  }
}
