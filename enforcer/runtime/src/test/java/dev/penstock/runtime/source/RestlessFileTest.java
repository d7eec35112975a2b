package dev.penstock.runtime.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.runtime.concurrent.SerialExecutor;
import dev.penstock.runtime.settings.EnforcerSettings.FromFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Polls by hand, beside a file that has changed at every poll. */
class RestlessFileTest {
  private final List<String> published = new ArrayList<>();
  @TempDir Path folder;
  private FileSource source;
  private int rewrites;

  @BeforeEach
  void load() throws IOException {
    write("restless", "restless", 1);
    write("shop", "shop", 1);
    source =
        new FileSource(
            new FromFiles(folder, 1, null), false, new SerialExecutor("unused"), this::note);
    source.load().join();
  }

  @Test
  void editsAndDeletionsOfOtherFilesApplyAndItsOwnOnceItRests() throws IOException {
    write("shop", "shop", 20);
    pollBesideRewrites(4);
    Files.delete(folder.resolve("shop.yaml"));
    pollBesideRewrites(4);
    source.poll();

    assertThat(published)
        .containsExactly("restless@1 shop@1", "restless@1 shop@2", "restless@1", "restless@2");
  }

  @Test
  void aPolicyThatMovesToAnotherFileIsNeverOff() throws IOException {
    Files.delete(folder.resolve("shop.yaml"));
    pollBesideRewrites(1);
    write("store", "shop", 1);
    pollBesideRewrites(10);

    assertThat(published).hasSize(2).containsOnly("restless@1 shop@1");
  }

  @Test
  void filesThatComeAndGoHoldUpNoEdit() throws IOException {
    write("shop", "shop", 20);
    for (int i = 0; i < 4; i++) {
      Path draft = Files.createFile(folder.resolve("draft" + i + ".yaml"));
      source.poll();
      Files.delete(draft);
    }

    assertThat(published).endsWith("restless@1 shop@2");
  }

  private void pollBesideRewrites(int times) throws IOException {
    for (int i = 0; i < times; i++) {
      write("restless", "restless", 100 + ++rewrites);
      source.poll();
    }
  }

  private void write(String file, String name, int limit) throws IOException {
    String yaml =
        """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: %s}
        spec: {selector: {}, limits: [{name: a, concurrency: {total: {limit: %d}}}]}
        """
            .formatted(name, limit);
    Path written = Files.writeString(folder.resolve(file + ".yaml"), yaml);
    Files.setLastModifiedTime(written, FileTime.fromMillis(1000L * limit));
  }

  private void note(ActivePolicies active) {
    published.add(
        active.policies().stream()
            .map(policy -> policy.name() + "@" + policy.generation())
            .collect(Collectors.joining(" ")));
  }
}
