"""The emulator, held to the Bot API reference through the real library."""

import asyncio

import pytest
import telegram
from telegram.error import BadRequest, Conflict, InvalidToken, RetryAfter

from tests.chat.bot_api import TOKEN, ApiError, BotApi, serving

pytestmark = pytest.mark.filterwarnings("ignore::telegram.warnings.PTBDeprecationWarning")


def play(story):
    async def run(api, url):
        async with telegram.Bot(TOKEN, f"{url}/bot") as bot:
            await story(api, bot)

    with serving((api := BotApi()).handle) as url:
        asyncio.run(run(api, url))


def test_an_update_comes_again_until_a_higher_offset_confirms_it():
    async def story(api, bot):
        api.write(1, 1, "first")
        api.write(1, 1, "second")
        first, second = await bot.get_updates()
        assert second.update_id == first.update_id + 1
        assert await bot.get_updates(limit=1) == (first,)
        assert await bot.get_updates(second.update_id) == (second,)
        assert await bot.get_updates() == (second,)

    play(story)


def test_a_text_has_1_to_4096_characters_and_callback_data_1_to_64_bytes():
    def button(data):
        return telegram.InlineKeyboardMarkup([[telegram.InlineKeyboardButton("A", callback_data=data)]])

    async def story(api, bot):
        await bot.send_message(1, "я" * 4096, reply_markup=button("я" * 32))
        for text, markup in [("", None), ("a" * 4097, None), ("a", button("я" * 33))]:
            with pytest.raises(BadRequest):
                await bot.send_message(1, text, reply_markup=markup)
        assert len(api.sent) == 1

    play(story)


def test_the_answer_to_a_press_has_at_most_200_characters():
    async def story(api, bot):
        await bot.send_message(1, "Choose")
        query = api.press(api.sent[0], 1, "yes")
        with pytest.raises(BadRequest):
            await bot.answer_callback_query(query, "a" * 201)
        assert await bot.answer_callback_query(query, "a" * 200)

    play(story)


def test_flood_control_a_second_poller_and_a_wrong_token_come_as_the_library_expects():
    async def story(api, bot):
        api.faults["sendMessage"] = [ApiError(429, "Too Many Requests: retry after 7", retry_after=7)]
        with pytest.raises(RetryAfter, match="7"):
            await bot.send_message(1, "a")
        url = bot.base_url.removesuffix(TOKEN)
        async with telegram.Bot(TOKEN, url) as other:
            polls = [asyncio.create_task(each.get_updates(timeout=1)) for each in (bot, other)]
            outcomes = await asyncio.gather(*polls, return_exceptions=True)
        assert {type(outcome) for outcome in outcomes} == {Conflict, tuple}
        with pytest.raises(InvalidToken):
            await telegram.Bot("1:wrong", url, request=bot.request).get_me()

    play(story)
