package dev.penstock.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SkippedTestsTest {
  @Test
  void countsSkippedTestsByReasonAndClass(@TempDir Path folder) throws Exception {
    Path report =
        Files.writeString(
            folder.resolve("TEST-a.xml"),
            """
            <testsuite>
              <testcase name="passes" classname="a.ChartTest"/>
              <testcase name="lints" classname="a.ChartTest">
                <skipped><![CDATA[org.opentest4j.TestAbortedException: helm is missing
                  at a.ChartTest.lints(ChartTest.java:1)]]></skipped>
              </testcase>
              <testcase name="renders" classname="a.ChartTest"><skipped message="helm is missing"/></testcase>
              <testcase name="installs" classname="a.NodeTest"><skipped message="helm is missing"/></testcase>
              <testcase name="forwards" classname="a.ProxyTest"><skipped/></testcase>
            </testsuite>
            """);

    assertThat(SkippedTests.summarize(List.of(report)))
        .containsExactly(
            "helm is missing: ChartTest (2), NodeTest (1)", "no reason was given: ProxyTest (1)");
  }
}
