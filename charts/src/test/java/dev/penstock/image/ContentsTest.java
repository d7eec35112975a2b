package dev.penstock.image;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.google.cloud.tools.jib.api.Jib;
import com.google.cloud.tools.jib.api.buildplan.LayerObject;
import dev.penstock.testkit.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ContentsTest {
  @Test
  void whatAFailedTrainingRunWroteStaysOutOfTheImage(@TempDir Path work) throws IOException {
    Path java = Files.writeString(work.resolve("java"), "#!/bin/sh\ntouch enforcer.aot; exit 1\n");
    Files.setPosixFilePermissions(java, PosixFilePermissions.fromString("rwx------"));
    var contents = new Contents(Project.file("pom.xml").getParent(), work.resolve("stage"));

    assertThatIOException().isThrownBy(() -> contents.train(java)).withMessageContaining("failed");

    assertThat(contents.addTo(Jib.fromScratch()).toContainerBuildPlan().getLayers())
        .map(LayerObject::getName)
        .containsExactly("enforcer", "operator", "redirect");
  }
}
