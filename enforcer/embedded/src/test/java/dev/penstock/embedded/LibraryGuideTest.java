package dev.penstock.embedded;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.testkit.Docs;
import dev.penstock.testkit.Project;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LibraryGuideTest {
  private static final String PAGE = "guides/library.md";

  @Test
  void theExamplesRunAsWritten(@TempDir Path folder) throws Exception {
    Files.writeString(folder.resolve("policy.yaml"), Docs.blocks(PAGE, "yaml").get(0));

    assertThat(Docs.runJava(folder, Docs.blocks(PAGE, "java").get(0)))
        .isEqualTo(Docs.blocks(PAGE, "text").get(0));
    assertThat(Docs.runJava(folder, Docs.blocks(PAGE, "java").get(1))).isEqualTo("ADMITTED\n");
  }

  @Test
  void theReadmeShowsTheSameExample() {
    assertThat(Project.read("README.md")).contains(Docs.blocks(PAGE, "java").get(0));
  }
}
