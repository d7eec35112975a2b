#!/usr/bin/env bash
# Builds the examples of docs/guides/library.md as Maven projects outside the checkout, against artifacts
# installed into a scratch repository, and runs them.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
page=$root/docs/guides/library.md
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Links to the user's own repository spare the downloads, and leave Penstock out of it.
mkdir "$scratch/repository"
for group in "$HOME"/.m2/repository/*; do
  [[ -d $group && ${group##*/} != dev ]] && ln -s "$group" "$scratch/repository/"
done
maven() { mvn -B -q "-Dmaven.repo.local=$scratch/repository" "$@"; }

# Prints the page's code block number $2 of language $1.
block() { awk -v fence="\`\`\`$1" -v n="$2" '/^```/ { on = ($0 == fence && ++seen == n); next } on' "$page"; }

# Builds and runs class $2 with the one dependency $1, and prints what it prints.
run() {
  local project=$scratch/$2
  rm -rf "$project" && mkdir -p "$project/src/main/java" && cd "$project"
  block yaml 1 >policy.yaml
  block java "$3" >"src/main/java/$2.java"
  cat >pom.xml <<POM
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>example</artifactId><version>1</version>
  <properties>
    <maven.compiler.release>25</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>
  <dependencies>$(block xml 1 | sed "s/penstock-embedded/$1/")</dependencies>
</project>
POM
  maven -Dmdep.outputFile=classpath org.apache.maven.plugins:maven-{compiler-plugin:3.16.0:compile,dependency-plugin:3.11.0:build-classpath} >&2
  "${JAVA_HOME:+$JAVA_HOME/bin/}java" -cp "target/classes:$(<classpath)" "$2"
}

(cd "$root" && maven -Dquick -DskipTests -pl enforcer/embedded -am install)

diff <(block text 1) <(run penstock-embedded Example 1)
diff <(echo ADMITTED) <(run penstock-engine EngineExample 2)
if grep -E 'vertx|netty|fabric8' "$scratch/EngineExample/classpath"; then exit 1; fi
echo "Both examples of the library were built outside the checkout, and ran."
