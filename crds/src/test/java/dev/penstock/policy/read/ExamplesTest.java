package dev.penstock.policy.read;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.testkit.Project;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ExamplesTest {
  static List<Path> examples() throws IOException {
    return PolicyFiles.in(Project.file("examples"));
  }

  @ParameterizedTest
  @MethodSource("examples")
  void isValid(Path file) throws IOException {
    assertThat(PolicyReader.read(file)).singleElement().isInstanceOf(Reading.Valid.class);
  }
}
