package dev.penstock.runtime.source;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.runtime.concurrent.SerialExecutor;
import dev.penstock.runtime.settings.EnforcerSettings.FromFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Polls by hand. Each edit keeps the file's size and time, so only a new reading can find it. */
class FileSourceTest {
  private final FileTime inAnHour = FileTime.from(Instant.now().plusSeconds(3600));
  private final List<String> published = new ArrayList<>();
  private Path file;
  private FileSource source;

  @BeforeEach
  void load(@TempDir Path folder) throws IOException {
    file = folder.resolve("policy.yaml");
    write("one");
    source =
        new FileSource(
            new FromFiles(file, 1, null),
            false,
            new SerialExecutor("unused"),
            active -> published.add(active.policies().get(0).name()));
    source.load().join();
  }

  @Test
  void aSecondEditWithinATickOfTheFileSystemIsSeen() throws IOException {
    poll(3);
    write("two");
    poll(1);

    assertThat(published).containsExactly("one", "two");
  }

  @Test
  void aFileDatedInTheFutureIsNotReadForEver() throws IOException {
    poll(4);
    write("two");
    poll(5);
    assertThat(published).containsExactly("one");

    write("three");
    poll(2);
    assertThat(published).containsExactly("one", "three");
  }

  private void poll(int times) throws IOException {
    for (int i = 0; i < times; i++) {
      source.poll();
    }
  }

  private void write(String name) throws IOException {
    Files.writeString(
        file,
        """
        apiVersion: penstock.dev/v1alpha1
        kind: ThrottlePolicy
        metadata: {name: %s}
        spec: {selector: {}, limits: [{name: a, concurrency: {total: {limit: 1}}}]}
        """
            .formatted(name));
    Files.setLastModifiedTime(file, inAnHour);
  }
}
