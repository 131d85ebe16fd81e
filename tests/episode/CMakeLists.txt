wfcore_tests(episode wfcore_episode)
