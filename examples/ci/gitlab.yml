# For .gitlab-ci.yml. RINGTEST_IMAGE is where you pushed deploy/Dockerfile's image, and RINGTEST_API_TOKEN is a masked variable.
voice-agent:
  image: {name: $RINGTEST_IMAGE, entrypoint: [""]}
  timeout: 30m
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - >
      ringtest run smoke scenarios/ --server https://ringtest.example.com --target preview
      --var "pr=$CI_MERGE_REQUEST_IID" --label "commit=$CI_COMMIT_SHA"
      --out ringtest-results --junit ringtest-results/junit.xml
  artifacts:
    when: always
    paths: [ringtest-results]
    reports: {junit: ringtest-results/junit.xml}
