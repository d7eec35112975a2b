package dev.penstock.dist;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.testkit.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs bin/penstock in a checkout that is not built, with stand-ins for Java and Maven. */
class LauncherTest {
  private static final String THIS_JAVA = System.getProperty("java.home");

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"1.8.0_462", "17.0.16", "24"})
  void refusesAnOlderJava(String version) throws Exception {
    script("jdk/bin/java", "exit 1");
    Files.writeString(folder.resolve("jdk/release"), "JAVA_VERSION=\"" + version + "\"\n");

    assertThat(refusal(folder + "/jdk")).contains("is Java " + version + "; install Java 25");
  }

  @Test
  void refusesAnOlderJavaBehindAWrapper() throws Exception {
    script("tools/java", "echo 'openjdk full version \"21.0.8+9\"' >&2");

    assertThat(refusal("")).contains("is Java 21.0.8+9; install Java 25");
  }

  @ParameterizedTest
  @ValueSource(strings = {"3.8.7", "3.9.11"})
  void refusesAnOlderMaven(String version) throws Exception {
    script("tools/mvn", "echo Apache Maven " + version);

    assertThat(refusal(THIS_JAVA))
        .isEqualTo("penstock: Maven 3.10 or later is needed to build, and mvn is " + version);
  }

  @ParameterizedTest
  @ValueSource(strings = {"3.10.0", "4.0.0-rc-5"})
  void buildsWithACurrentMaven(String version) throws Exception {
    script("tools/mvn", "[ \"$2\" = --version ] && echo Apache Maven " + version);

    assertThat(refusal(THIS_JAVA)).endsWith("building enforcer/cli\npenstock: the build failed");
  }

  private void script(String name, String body) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(file.getParent());
    Files.writeString(file, "#!/bin/sh\n" + body + "\n");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
  }

  private String refusal(String javaHome) throws Exception {
    Path launcher = Files.createDirectory(folder.resolve("bin")).resolve("penstock");
    Files.copy(Project.file("bin/penstock"), launcher);
    var builder = new ProcessBuilder("bash", launcher.toString(), "--help");
    builder.environment().put("JAVA_HOME", javaHome);
    builder.environment().put("PATH", folder + "/tools:" + System.getenv("PATH"));
    Process process = builder.redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isEqualTo(2);
    return output.strip();
  }
}
